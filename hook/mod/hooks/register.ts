// Passes the client's events to modelgate-hook and applies its answers. Every decision is the
// hook's. No prompt or response text is passed.

import type { EngineInterface as Engine, Register, TurnStepChunk, TurnUsage } from "claude-code";
import { program } from "./program.ts";

type Fields = Record<string, unknown>;

type Answer = {
  judged?: true;
  /** The reason, if the spawn, the request or the response's calls must not go ahead. */
  refuse?: string;
  /** The model to use instead. */
  model?: string;
  /** Whether the response's tool calls wait until the served model has been judged. */
  hold?: boolean;
  ask?: { topic: string; question: string; yes: string; no: string };
  /** For the user. */
  notice?: string;
  /** For the model. */
  context?: string;
  /** What `/modelgate` prints. */
  text?: string;
};

/** A thread's latest request. Its answers stand until the turn or the model changes. */
type Thread = { turn: string; model: string; agent: Fields; request: Answer; served: Set<string> };

const spawns = new Map<string, Fields>();
const threads = new Map<string | undefined, Thread>();
const responses: Fields[] = [];
let transcript: string | undefined;
let question: Promise<unknown> | undefined;
let failure: "new" | "reported" | undefined;

async function judge($: Engine, event: string, fields: Fields): Promise<Answer> {
  try {
    const [id, cwd, usage] = await Promise.all([$.session.id(), $.session.root(), $.session.usage()]);
    const session = { session_id: id, cwd, transcript_path: transcript, failed: failure === "new" };
    const spent = { cost: usage.cost, rateLimits: usage.rateLimits };
    const stdin = JSON.stringify({ hook_event_name: event, ...session, ...spent, ...fields });
    const ran = await $.process.run([program], { stdin, env: { CLAUDE_PROJECT_DIR: cwd } });
    const answer: Answer = JSON.parse(ran.stdout);
    if (!answer.judged) throw new Error("it could not judge the event");
    failure &&= "reported";
    if (answer.notice) $.ui.log(answer.notice);
    return answer;
  } catch (error) {
    // The one message that the judge cannot give.
    if (!failure) $.ui.log(`MODELGATE_UNGUARDED: ${program} gave no answer (${error}). Run \`modelgate doctor\`.`);
    failure = "new";
    return {};
  }
}

/** Judges, with the user's answers in `fields`. One question is on screen at a time. */
async function judgeAsking($: Engine, event: string, fields: Fields): Promise<Answer> {
  const answers: Record<string, boolean> = {};
  fields.answers = answers;
  let answer = await judge($, event, fields);
  while (answer.ask) {
    if (question) {
      // The client gives up on a hook that waits, unless a call of its own is in flight.
      while (question) await Promise.race([question, $.process.run([program, "--idle"])]);
      answer = await judge($, event, fields);
      continue;
    }
    const { topic, question: text, yes, no } = answer.ask;
    const judged = $.ui.ask(text, [no, yes]).catch(() => no).then((choice) => {
      answers[topic] = choice === yes;
      return judge($, event, fields);
    });
    question = judged.finally(() => { question = undefined; });
    answer = await judged;
  }
  return answer;
}

/** A forked skill raises no spawn, and only the list of agents names it. */
async function describe($: Engine, id: string | undefined): Promise<Fields> {
  if (id === undefined || spawns.has(id)) return { agent_id: id, spawn: id && spawns.get(id) };
  const it = (await $.agent.list()).find((agent) => agent.id === id);
  return { agent_id: id, listed: it && { type: it.type, description: it.description, parent: it.parentId } };
}

function* reply(text: string, index: number, usage: TurnUsage | null): Generator<TurnStepChunk> {
  yield { kind: "text", index, text: index > 0 ? `\n\n${text}` : text };
  yield { kind: "stop", stopReason: "end_turn", usage };
}

export const register: Register = (on) => {
  on("classic.SessionStart", async ($, e, next) => {
    transcript = e.transcript_path;
    if (e.source === "clear") responses.length = 0;
    // Tells the settings hook that this session, and not one that it launches, has the mod.
    await $.env.set("MODELGATE_MOD", e.session_id);
    return next(e);
  });

  on("session.start", async ($, e, next) => {
    await $.env.set("MODELGATE_MOD", await $.session.id());
    await judge($, "session.start", { hooks: (await $.settings.read()).hooks });
    return next(e);
  });

  on("session.end", async ($, e, next) => {
    await $.env.set("MODELGATE_MOD", undefined);
    return next(e);
  });

  on("prompt.submit", async ($, e, next) => {
    const { context } = await judge($, "prompt.submit", { origin: e.origin.kind, model: await $.session.model() });
    return next(context ? { ...e, context: [...(e.context ?? []), context] } : e);
  });

  on("agent.spawn", async ($, e, next) => {
    const { tool_use_id, subagentType, fork, workflow } = e;
    const spawn = { tool_use_id, subagentType, fork, workflow, pin: e.model, parent: e.parentAgentId };
    if (e.resume) {
      if (!spawns.has(e.resume.agentId)) spawns.set(e.resume.agentId, spawn);
      return next(e);
    }
    const parent = { agent_id: e.parentAgentId, model: e.parentModel };
    const { refuse, model } = await judgeAsking($, "agent.spawn", { ...parent, spawn });
    if (refuse) return { deny: refuse };
    const started = await next(model ? { ...e, model } : e);
    if (started.agentId) spawns.set(started.agentId, spawn);
    return started;
  });

  on("turn.step", async function* ($, e, next) {
    const nothing = { turnId: e.turnId, index: e.index, toolUses: [], stopReason: "end_turn" as const };
    let thread = threads.get(e.agentId);
    if (thread?.turn !== e.turnId || thread.model !== e.model) {
      const agent = { ...(await describe($, e.agentId)), model: e.model };
      const previous = thread && { model: thread.model, sameTurn: thread.turn === e.turnId };
      const request = await judgeAsking($, "turn.step", { ...agent, previous });
      if (request.refuse) {
        yield* reply(request.refuse, 0, null);
        return { ...nothing, answer: request.refuse, usage: null };
      }
      thread = { turn: e.turnId, model: e.model, agent, request, served: new Set() };
      threads.set(e.agentId, thread);
    }

    const model = thread.request.model ?? e.model;
    const response = next(model === e.model ? e : { ...e, model });
    let held: TurnStepChunk[] = [];
    let refusal: string | undefined;
    for await (const chunk of response) {
      if (chunk.kind === "stop" && chunk.usage) {
        const { usage } = chunk;
        const first = held.find((it) => it.kind === "tool");
        const key = `${usage.model} ${first !== undefined}`;
        responses.push({ agent_id: e.agentId, asked: model, usage });
        if (!thread.served.has(key)) {
          const fields = { ...thread.agent, served: usage.model, holding: first !== undefined };
          refusal = (await judgeAsking($, "turn.response", fields)).refuse;
        }
        if (refusal) yield* reply(refusal, first?.index ?? 0, usage);
        else yield* [...held, chunk];
        if (!refusal) thread.served.add(key);
        held = [];
      } else if (held.length > 0 || (chunk.kind === "tool" && thread.request.hold)) {
        held.push(chunk);
      } else if (!refusal) {
        yield chunk;
      }
    }
    yield* held;
    const result = await response.result;
    return refusal ? { ...result, ...nothing, answer: refusal } : result;
  });
};
