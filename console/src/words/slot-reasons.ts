/** The scheduler stores its reasons in English. One that is not listed here is shown as it is. */
const IN_CHINESE: [RegExp, string][] = [
  [/^The schedule was paused$/, "定时计划处于暂停状态"],
  [/^The schedule's times were changed before it fired$/, "触发之前，定时计划的时间已被修改"],
  [/^The schedule's calendars leave that day out$/, "日历排除了这一天"],
  [/^No server fired it before the schedule's end time$/, "截止时间之前没有服务器触发它"],
  [
    /^No server fired it in time, and without catch-up only the latest slot runs$/,
    "没有服务器及时触发，且设置为只补最近一次",
  ],
  [/^It could not start within startingDeadlineSeconds \((\d+)\)$/, "未能在允许迟到的 $1 秒内启动"],
  [/^Run (\S+) was still going$/, "运行 $1 尚未结束"],
  [/^Run (\S+) was still going, and the queue of (\d+) was full$/, "运行 $1 尚未结束，且排队已达 $2 次的上限"],
  [/^Run (\S+) was still going, so its failed tasks were sent again$/, "运行 $1 尚未结束，已重新下发它失败的任务"],
  [/^Waits for run (\S+) to end$/, "等待运行 $1 结束"],
  [/^Replaced by the slot of (\S+) of the schedule '(.*)'$/s, "已被 $2 在 $1 的触发点取代"],
  [/^Paused by itself after (\d+) failed runs?(?: in a row)?$/, "连续失败 $1 次后自动暂停"],
];

export function reasonInChinese(reason: string): string {
  const found = IN_CHINESE.find(([pattern]) => pattern.test(reason));
  return found ? reason.replace(...found) : reason;
}
