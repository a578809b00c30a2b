import { dictionary } from "./dictionary.ts";

export const totalsWords = dictionary(
  {
    title: "Totals and success rates",
    by: "Count by",
    periods: { DAY: "Day", WEEK: "Week", MONTH: "Month" },
    weekOf: (day: string) => `Week of ${day}`,
    kinds: { JOB: "Jobs", WORKFLOW: "Workflows", RETRY: "Retry items" },
    ended: (count: number) => `${count.toLocaleString("en")} ended`,
    failed: (count: number) => `${count.toLocaleString("en")} failed`,
  },
  {
    title: "总量与成功率",
    by: "统计周期",
    periods: { DAY: "日", WEEK: "周", MONTH: "月" },
    weekOf: (day) => `${day}起的一周`,
    kinds: { JOB: "作业", WORKFLOW: "工作流", RETRY: "重试项" },
    ended: (count) => `共 ${count.toLocaleString("zh")}`,
    failed: (count) => `失败 ${count.toLocaleString("zh")}`,
  },
);
