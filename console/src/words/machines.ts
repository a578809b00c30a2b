import { counted, dictionary } from "./dictionary.ts";

export const machineWords = dictionary(
  {
    byMachine: "By machine",
    machine: "Machine",
    allMachines: "All machines",
    server: "The server",
    task: "Task",
    shard: (index: number, total: number) => `Shard ${index}/${total}`,
    stages: { ROOT: "root", MAP: "map", REDUCE: "reduce", MERGE: "merge" },
    outcome: "Progress or result",
    progress: "Progress",
    failed: (count: number) => `${count.toLocaleString("en")} failed`,
    noLogs: "Nothing has been logged.",
    dropped: (count: number) => `${counted(count, "earlier line")} can be read under each task.`,
    redo: "Redo failed tasks",
  },
  {
    byMachine: "按机器",
    machine: "机器",
    allMachines: "全部机器",
    server: "服务器",
    task: "任务",
    shard: (index, total) => `分片 ${index}/${total}`,
    stages: { ROOT: "根任务", MAP: "Map", REDUCE: "Reduce", MERGE: "合并" },
    outcome: "进度或结果",
    progress: "进度",
    failed: (count) => `${count} 个失败`,
    noLogs: "还没有日志。",
    dropped: (count) => `更早的 ${count} 行可在各任务的日志中查看。`,
    redo: "重做失败的任务",
  },
);
