import { type DateRule, LAST, type WeekdayRule } from "../pattern.ts";
import {
  type Cycle,
  isSingle,
  type Outline,
  type Run,
  type Span,
  type Times,
  type Unit,
  type Wording,
} from "./outline.ts";

const UNITS: Record<Unit, string> = { day: "天", hour: "小时", minute: "分钟", second: "秒" };

export const chinese: Wording = {
  never: "永不执行",
  pattern(outline) {
    const { times } = outline;
    const isAllDay = times.kind === "hourly" || ("spans" in times && times.spans.length === 0);
    const days = sayDays(outline);
    if (isAllDay) return days === "每天" ? sayTimes(times) : `${days}，${sayTimes(times)}`;
    return `${days} ${sayTimes(times)}`;
  },
  rate(amounts) {
    const [only] = amounts;
    if (only && amounts.length === 1) return every(...only);
    return `每${amounts.map(([amount, unit]) => `${amount}${UNITS[unit]}`).join("")}`;
  },
};

function every(amount: number, unit: Unit): string {
  return `每${amount === 1 ? "" : amount}${UNITS[unit]}`;
}

function sayRuns(runs: Run[], name: (value: number) => string, unit: string): string[] {
  return runs.map(({ first, last, step }) => {
    if (first === last) return name(first);
    return `${name(first)}至${name(last)}${step > 1 ? `（每${step}${unit}）` : ""}`;
  });
}

function sayTimes(times: Times): string {
  switch (times.kind) {
    case "listed":
      return times.times.join("、");
    case "hourly": {
      const { minute, second } = times;
      return `${every(times.every, "hour")}${minute || second ? `的第${minute}分` : "整点"}${second ? `${second}秒` : ""}`;
    }
    case "hourlyBetween":
      return `${saySpans([times.span])}${every(times.every, "hour")}`;
    case "byMinute": {
      const { minutes, second, spans } = times;
      const beat = minutes.every ? every(minutes.every, "minute") : sayMinutes(minutes);
      return `${saySpans(spans)}${beat}${second ? `的第${second}秒` : ""}`;
    }
    case "bySecond": {
      const { seconds, minutes, spans } = times;
      const within = minutes.every === 1 ? "每分钟" : sayMinutes(minutes);
      if (!seconds.every)
        return `${saySpans(spans)}${within}的第${sayRuns(seconds.runs, (second) => `${second}秒`, "秒").join("、")}`;
      return `${saySpans(spans)}${minutes.every === 1 ? "" : `${within}内`}${every(seconds.every, "second")}`;
    }
  }
}

function sayMinutes({ runs }: Cycle): string {
  return `每小时的第${sayRuns(runs, (minute) => `${minute}分`, "分钟").join("、")}`;
}

function saySpans(spans: Span[]): string {
  return spans.length > 0 ? `${spans.map(([from, to]) => `${from} 至 ${to}`).join("、")}，` : "";
}

function sayDays({ dates, weekdays, daysMatch, months, years }: Outline): string {
  const yearNames = years ? sayRuns(years, (year) => `${year}年`, "年").join("、") : "";
  const monthNames = months && `${yearNames || "每年"}${sayRuns(months, (month) => `${month}月`, "个月").join("、")}`;
  const ofYear = monthNames || yearNames ? `${monthNames ?? yearNames}的` : "";
  const ofMonth = monthNames ? `${monthNames}${isSingle(months) ? "" : "的"}` : `${yearNames}每月`;
  const onDates = dates && `${ofMonth}${sayDates(dates)}`;
  if (!weekdays) return onDates ?? `${ofYear}每天`;

  const weekdayNames = [...sayRuns(weekdays.runs, weekdayName, "天"), ...weekdays.special.map(sayNthWeekday)];
  if (onDates && daysMatch === "both") return `${onDates}（仅限${weekdayNames.join("、")}）`;
  const onWeekdays = `${weekdays.special.length > 0 ? ofMonth : `${ofYear}每`}${weekdayNames.join("、")}`;
  return onDates ? `${onDates}以及${onWeekdays}` : onWeekdays;
}

function sayDates({ runs, lastDays, special }: NonNullable<Outline["dates"]>): string {
  const atEnd = lastDays > 0 ? [`最后${lastDays}天`] : special.map(sayDate);
  return [...sayRuns(runs, (day) => `${day}日`, "天"), ...atEnd].join("、");
}

function weekdayName(weekday: number): string {
  return `周${"日一二三四五六".charAt(weekday % 7)}`;
}

function sayDate({ day, nearestWeekday }: DateRule): string {
  if (day === LAST) return nearestWeekday ? "最后一个工作日" : "最后一天";
  const name = day > 0 ? `${day}日` : `倒数第${-day}天`;
  return nearestWeekday ? `离${name}最近的工作日` : name;
}

function sayNthWeekday({ weekday, nth }: Required<WeekdayRule>): string {
  return `${nth === LAST ? "最后一" : `第${nth}`}个${weekdayName(weekday)}`;
}
