export const program: string = "modelgate-hook";
