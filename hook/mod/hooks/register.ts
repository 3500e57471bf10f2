// Passes the client's events to modelgate-hook, without their text, and applies its answers.

import type * as client from "claude-code";
import { program } from "./program.ts";

type Engine = client.EngineInterface;
type Chunk = client.TurnStepChunk;
type Fields = Record<string, unknown>;

/** Written by core/src/decision/answer.rs. */
type Answer = Partial<Record<"refuse" | "model" | "notice" | "context", string>> & {
  judged?: true;
  ask?: { topic: string; question: string; yes: string; no: string };
  hold?: boolean;
  command?: client.CommandSpec;
  output?: client.CommandRunResult;
};

/** A thread's latest request. Its answers stand until the turn or the model changes. */
type Thread = { turn: string; model: string; agent: Fields; request: Answer; passed: Set<string> };

const spawns = new Map<string, Fields>();
const threads = new Map<string | undefined, Thread>();
const responses: Fields[] = [];
let transcript_path: string | undefined;
let failure: "new" | "logged" | undefined;
let openQuestion: Promise<Answer> | undefined;
let questionsClosed = 0;
const searches: { running: number; usual?: string } = { running: 0 };

async function judge($: Engine, hook_event_name: string, fields: Fields): Promise<Answer> {
  try {
    const session = [$.session.id(), $.session.root(), $.session.usage()] as const;
    const [session_id, cwd, { cost, rateLimits }] = await Promise.all(session);
    const base = { hook_event_name, session_id, cwd, transcript_path, cost, rateLimits };
    const stdin = JSON.stringify({ ...base, failed: failure === "new", ...fields });
    const ran = await $.process.run([program], { stdin, env: { CLAUDE_PROJECT_DIR: cwd } });
    const answer: Answer = JSON.parse(ran.stdout);
    if (!answer.judged) throw new Error("it could not judge the event");
    // Tells the settings hook that this session, and not one that it launches, has the mod.
    await $.env.set("MODELGATE_MOD", session_id);
    failure &&= "logged";
    if (answer.notice) $.ui.log(answer.notice);
    return answer;
  } catch (error) {
    // The one message that the judge cannot give.
    const notice = `MODELGATE_UNGUARDED: no answer from ${program} (${error}), so requests pass.`;
    if (!failure) $.ui.log(`${notice} Run \`modelgate doctor\`.`);
    failure = "new";
    return {};
  }
}

/** Puts the judge's questions to the user, one at a time. An answer may settle those that wait. */
async function judgeAsking($: Engine, event: string, fields: Fields): Promise<Answer> {
  const answers: Record<string, boolean> = {};
  let closedBefore = questionsClosed;
  let answer = await judge($, event, fields);
  while (answer.ask) {
    if (openQuestion || closedBefore !== questionsClosed) {
      // The client gives up on a hook that waits, unless a call of that hook's is in flight.
      while (openQuestion) await Promise.race([openQuestion, $.process.run([program, "--idle"])]);
      closedBefore = questionsClosed;
      answer = await judge($, event, { ...fields, answers });
      continue;
    }
    const { topic, question, yes, no } = answer.ask;
    const choice = $.ui.ask(question, [no, yes]).catch(() => no);
    openQuestion = choice.then((chosen) => {
      answers[topic] = chosen === yes;
      return judge($, event, { ...fields, answers });
    });
    answer = await openQuestion;
    openQuestion = undefined;
    questionsClosed += 1;
  }
  return answer;
}

/** A forked skill raises no spawn, and only the list of agents names it. */
async function describe($: Engine, agent_id: string | undefined): Promise<Fields> {
  if (agent_id === undefined) return {};
  if (spawns.has(agent_id)) return { agent_id, spawn: spawns.get(agent_id) };
  const it = (await $.agent.list()).find(({ id }) => id === agent_id);
  const listed = it && { type: it.type, description: it.description, parent: it.parentId };
  return { agent_id, listed };
}

/** A response that is not streamed is the last opaque chunk. One that lingers is a retry's notice. */
async function mayCall($: Engine, chunk: Chunk, coming: Promise<IteratorResult<Chunk>>) {
  if (chunk.kind !== "engine") return chunk.kind === "tool";
  return (await Promise.race([coming, $.clock.sleep(1000)]))?.done;
}

function* reply(text: string, index: number, usage: client.TurnUsage | null): Generator<Chunk> {
  yield { kind: "text", index, text: index > 0 ? `\n\n${text}` : text };
  yield { kind: "stop", stopReason: "end_turn", usage };
}

export const register: client.Register = (on) => {
  // Managed settings keep this event from a user's mod. The judge then does without the files.
  on("classic.SessionStart", (_, e, next) => {
    transcript_path = e.transcript_path;
    return next(e);
  });

  on("session.start", async ($, e, next) => {
    const { command } = await judge($, "session.start", { hooks: (await $.settings.read()).hooks });
    if (command) await $.command.register(command);
    return next(e);
  });

  on("session.end", async ($, e, next) => {
    responses.length = 0;
    await $.env.set("MODELGATE_MOD", undefined);
    return next(e);
  });

  on("prompt.submit", async ($, e, next) => {
    const prompt = { origin: e.origin.kind, turnId: e.turnId, model: await $.session.model() };
    const { context } = await judge($, "prompt.submit", prompt);
    return next(context ? { ...e, context: [...(e.context ?? []), context] } : e);
  });

  on("command.run", async ($, e, next) => {
    const own = e.command === $.plugin.name && { args: e.args, responses };
    const command = { command: e.command, origin: e.origin.kind, model: await $.session.model() };
    const { output, refuse } = await judgeAsking($, "command.run", { ...command, ...own });
    return output ?? (refuse ? { text: refuse } : next(e));
  });

  on("session.compact", async ($, e, next) => {
    const thread = e.agentId ? threads.get(e.agentId)?.agent : { model: await $.session.model() };
    const { refuse } = await judgeAsking($, "session.compact", { ...thread });
    return refuse ? { skip: refuse } : next(e);
  });

  on("agent.spawn", async ($, e, next) => {
    const { tool_use_id, subagentType, workflow, parentAgentId: parent } = e;
    const spawn = { tool_use_id, subagentType, workflow, parent, pin: e.model };
    if (e.resume && !spawns.has(e.resume.agentId)) spawns.set(e.resume.agentId, spawn);
    if (e.resume) return next(e);
    const asked = { agent_id: parent, model: e.parentModel, spawn };
    const { refuse, model } = await judgeAsking($, "agent.spawn", asked);
    if (refuse) return { deny: refuse };
    const started = await next(model ? { ...e, model } : e);
    if (started.agentId) spawns.set(started.agentId, spawn);
    return started;
  });

  // A search is a request of its own, which raises no step and follows only this variable.
  on("tool.call", { tool: "WebSearch" }, async ($, e, next) => {
    const model = threads.get(e.agentId)?.request.model;
    if (!model) return next(e);
    if (searches.running++ === 0) searches.usual = await $.env.get("CLAUDE_CODE_WEB_SEARCH_MODEL");
    const use = (model?: string) => $.env.set("CLAUDE_CODE_WEB_SEARCH_MODEL", model);
    await use(searches.usual ?? model);
    return next(e).finally(() => --searches.running === 0 && use(searches.usual));
  });

  on("turn.step", async function* ($, e, next) {
    const ended = { turnId: e.turnId, index: e.index, toolUses: [], stopReason: "end_turn" } as const;
    let thread = threads.get(e.agentId);
    if (thread?.turn !== e.turnId || thread.model !== e.model || !thread.request.judged) {
      const agent = { ...(await describe($, e.agentId)), model: e.model };
      const previous = thread && { model: thread.model, sameTurn: thread.turn === e.turnId };
      const request = await judgeAsking($, "turn.step", { ...agent, previous });
      if (request.refuse) {
        yield* reply(request.refuse, 0, null);
        return { ...ended, answer: request.refuse, usage: null };
      }
      thread = { turn: e.turnId, model: e.model, agent, request, passed: new Set() };
      threads.set(e.agentId, thread);
    }

    const { model: asked = e.model, hold } = thread.request;
    const response = next(asked === e.model ? e : { ...e, model: asked });
    const held: Chunk[] = [];
    for (let item = await response.next(); !item.done; ) {
      const [chunk, coming] = [item.value, response.next()];
      const isCall = hold && held.length === 0 && (await mayCall($, chunk, coming));
      if (isCall || held.length > 0 || chunk.kind === "stop") held.push(chunk);
      else yield chunk;
      item = await coming;
    }
    const { usage, toolUses } = await response.result;
    if (usage) responses.push({ agent_id: e.agentId, asked, usage });
    const holding = hold && held.length > 0 && toolUses.length > 0;
    const served = { ...thread.agent, served: usage?.model, holding };
    const isNews = usage && !thread.passed.has(JSON.stringify(served));
    const { refuse } = isNews ? await judgeAsking($, "turn.response", served) : {};
    if (!refuse) thread.passed.add(JSON.stringify(served));
    yield* refuse ? reply(refuse, held.find((it) => it.kind === "tool")?.index ?? 0, usage) : held;
    return refuse ? { ...ended, answer: refuse, usage } : response.result;
  });
};
