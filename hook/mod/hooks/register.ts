// Passes the client's events to modelgate-hook and applies its answers. Every decision is the
// hook's. No prompt or response text is passed.

import type * as client from "claude-code";
import { program } from "./program.ts";

type Engine = client.EngineInterface;
type Chunk = client.TurnStepChunk;
type Fields = Record<string, unknown>;

/** Written by core/src/decision/answer.rs. */
type Answer = {
  judged?: true;
  refuse?: string;
  ask?: { topic: string; question: string; yes: string; no: string };
  model?: string;
  hold?: boolean;
  notice?: string;
  context?: string;
  command?: client.CommandSpec;
  output?: client.CommandRunResult;
};

/** A thread's latest request. Its answers stand until the turn or the model changes. */
type Thread = { turn: string; model: string; agent: Fields; request: Answer; passed: Set<string> };

const spawns = new Map<string, Fields>();
const threads = new Map<string | undefined, Thread>();
const responses: Fields[] = [];
let sessionId: string | undefined;
let transcript_path: string | undefined;
let failure: "new" | "logged" | undefined;
let openQuestion: Promise<unknown> | undefined;
let questionsClosed = 0;

async function judge($: Engine, hook_event_name: string, fields: Fields): Promise<Answer> {
  try {
    const session = [$.session.id(), $.session.root(), $.session.usage()] as const;
    const [session_id, cwd, { cost, rateLimits }] = await Promise.all(session);
    // Tells the settings hook that this session, and not one that it launches, has the mod.
    if (sessionId !== session_id) await $.env.set("MODELGATE_MOD", session_id);
    sessionId = session_id;
    const base = { hook_event_name, session_id, cwd, transcript_path, cost, rateLimits };
    const stdin = JSON.stringify({ ...base, failed: failure === "new", ...fields });
    const ran = await $.process.run([program], { stdin, env: { CLAUDE_PROJECT_DIR: cwd } });
    const answer: Answer = JSON.parse(ran.stdout);
    if (!answer.judged) throw new Error("it could not judge the event");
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
    const judged = choice.then((chosen) => {
      answers[topic] = chosen === yes;
      return judge($, event, { ...fields, answers });
    });
    openQuestion = judged;
    answer = await judged;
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
    sessionId = undefined;
    responses.length = 0;
    await $.env.set("MODELGATE_MOD", undefined);
    return next(e);
  });

  on("prompt.submit", async ($, e, next) => {
    const prompt = { origin: e.origin.kind, model: await $.session.model() };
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
    if (e.resume) {
      if (!spawns.has(e.resume.agentId)) spawns.set(e.resume.agentId, spawn);
      return next(e);
    }
    const asked = { agent_id: parent, model: e.parentModel, spawn };
    const { refuse, model } = await judgeAsking($, "agent.spawn", asked);
    if (refuse) return { deny: refuse };
    const started = await next(model ? { ...e, model } : e);
    if (started.agentId) spawns.set(started.agentId, spawn);
    return started;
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

    const asked = thread.request.model ?? e.model;
    const response = next(asked === e.model ? e : { ...e, model: asked });
    const held: Chunk[] = [];
    let refusal: string | undefined;
    for await (const chunk of response) {
      if (chunk.kind === "stop" && chunk.usage) {
        const call = held.find((it) => it.kind === "tool");
        const served = { served: chunk.usage.model, holding: call !== undefined };
        responses.push({ agent_id: e.agentId, asked, usage: chunk.usage });
        if (!thread.passed.has(JSON.stringify(served))) {
          refusal = (await judgeAsking($, "turn.response", { ...thread.agent, ...served })).refuse;
        }
        if (!refusal) thread.passed.add(JSON.stringify(served));
        yield* refusal ? reply(refusal, call?.index ?? 0, chunk.usage) : [...held, chunk];
        held.length = 0;
      } else if (held.length > 0 || (chunk.kind === "tool" && thread.request.hold)) {
        held.push(chunk);
      } else if (!refusal) {
        yield chunk;
      }
    }
    yield* held;
    const result = await response.result;
    return refusal ? { ...result, ...ended, answer: refusal } : result;
  });
};
