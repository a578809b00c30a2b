/** Ends a command and all that it has started. The command leads a session and a process group of its own. */
import { spawn } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** From SIGTERM to SIGKILL. */
const CLEAN_UP_MS = 3000;
const LOOK_EVERY_MS = 100;

interface Process {
  pid: number;
  parent: number;
  session: number;
}

function livingProcesses(): Process[] {
  return readdirSync("/proc").flatMap((entry) => {
    try {
      const stat = /^\d+$/.test(entry) ? readFileSync(`/proc/${entry}/stat`, "latin1") : ") Z";
      const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return state === "Z" ? [] : { pid: Number(entry), parent: Number(parent), session: Number(session) };
    } catch {
      return [];
    }
  });
}

/** Whether it reached anything. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** On Linux this finds those too that have left the group, as `timeout` and `setsid` do. It adds to `sessions`. */
function membersOf(leader: number, sessions: Set<number>): number[] {
  if (process.platform !== "linux") return send(-leader, 0) ? [-leader] : [];
  const all = livingProcesses();
  const members = new Set<number>();
  for (let before = -1; members.size > before;) {
    before = members.size;
    for (const { pid, parent, session } of all) {
      if (!sessions.has(session) && !members.has(parent)) continue;
      members.add(pid);
      sessions.add(session);
    }
  }
  return [...members];
}

export async function killTree(leader: number): Promise<void> {
  const sessions = new Set([leader]);
  const deadline = performance.now() + CLEAN_UP_MS;
  let members = membersOf(leader, sessions);
  for (const pid of members) send(pid, "SIGTERM");
  while (members.length > 0 && performance.now() < deadline) {
    await sleep(LOOK_EVERY_MS);
    members = membersOf(leader, sessions);
  }
  // The group first, which also stops it from forking.
  if (members.length > 0) for (const pid of [-leader, ...membersOf(leader, sessions)]) send(pid, "SIGKILL");
}

/**
 * If the worker is killed, its tasks move on, so their commands must not go on here. A shell waits on a pipe from the
 * worker, and kills the group if that closes without a word. The function returned dismisses it.
 */
export function tieToWorker(leader: number): () => void {
  const script = 'read -r _ || kill -s KILL -- "-$0"';
  const guard = spawn("/bin/sh", ["-c", script, String(leader)], {
    detached: true,
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Out of file descriptors, it has no pipe.
  guard.on("error", () => {}).stdin?.on("error", () => {});
  return () => guard.stdin?.end("\n");
}
