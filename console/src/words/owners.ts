import { dictionary } from "./dictionary.ts";

export const ownerWords = dictionary(
  {
    group: "Group",
    allGroups: "All groups",
    choose: "Choose a group",
    ofWorkflow: "That of its workflow",
    disabled: "Disabled",
    groupDisabled: "Group disabled",
    sharedWith: { label: "Shared with", hint: "Other groups that may use it, with commas between, or * for all." },
    readOnly: (group: string) => `Changing this needs the role Editor in the group ${group}.`,
    mayNotDefine: "Saving this needs the role Editor in a group.",
  },
  {
    group: "分组",
    allGroups: "全部分组",
    choose: "请选择分组",
    ofWorkflow: "与其工作流相同",
    disabled: "已停用",
    groupDisabled: "分组已停用",
    sharedWith: { label: "共享给", hint: "可以使用它的其他分组，用逗号分隔；* 表示全部。" },
    readOnly: (group) => `修改它需要分组 ${group} 的编辑者角色。`,
    mayNotDefine: "保存它需要某个分组的编辑者角色。",
  },
);
