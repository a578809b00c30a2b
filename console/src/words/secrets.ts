import { dictionary } from "./dictionary.ts";

export const secretWords = dictionary(
  {
    secrets: { title: "Secrets", create: "New secret", none: "No secrets yet" },
    env: { title: "Environment values", create: "New environment value", none: "No environment values yet" },
    hint: "A value is filled in on the way to a task. It is never shown again, here or in a run's history.",
    noneHint: (expression: string) => `A task's input asks for one as ${expression}.`,
    expression: "In a task's input",
    fromServer: "Server's variable",
    value: "Value",
    valueHint: "It cannot be read back once it is saved.",
    needsValue: "Give the value.",
    replace: "Replace",
    replaceTitle: (name: string) => `Replace ${name}`,
    replaceHint: "The stored value cannot be shown, and this one takes its place. Give it again to change the sharing.",
    deleteBody: (group: string) => `The value of the group ${group} is lost, and tasks that use it get null.`,
  },
  {
    secrets: { title: "密钥", create: "新建密钥", none: "还没有密钥" },
    env: { title: "环境变量", create: "新建环境变量", none: "还没有环境变量" },
    hint: "值只在交给任务时填入，不会在这里或运行记录中再次显示。",
    noneHint: (expression) => `在任务输入中用 ${expression} 引用。`,
    expression: "在任务输入中引用",
    fromServer: "来自服务器环境",
    value: "值",
    valueHint: "保存后无法再读取。",
    needsValue: "请填写值。",
    replace: "替换",
    replaceTitle: (name) => `替换 ${name}`,
    replaceHint: "已保存的值无法显示，将被新值取代。只改共享范围时也需要重新填写。",
    deleteBody: (group) => `分组 ${group} 的这个值将被永久删除，引用它的任务会得到 null。`,
  },
);
