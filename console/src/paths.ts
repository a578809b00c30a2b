/** The address of each page that another page links to. */
const segment = encodeURIComponent;
const versionQuery = (version?: number): string => (version === undefined ? "" : `?version=${version}`);

export const paths = {
  run: (id: string): string => `/runs/${segment(id)}`,
  task: (runId: string, ref: string): string => `/runs/${segment(runId)}?task=${segment(ref)}`,
  runsOf: (workflow: string): string => `/runs?workflow=${segment(workflow)}`,
  workflow: (name: string, version?: number): string => `/workflows/${segment(name)}${versionQuery(version)}`,
  editWorkflow: (name: string, version?: number): string => `/workflows/${segment(name)}/edit${versionQuery(version)}`,
  newWorkflow: "/new-workflow",
  schedule: (name: string): string => `/schedules/${segment(name)}`,
  editSchedule: (name: string): string => `/schedules/${segment(name)}/edit`,
  scheduleMap: (around?: string): string => `/schedule-map${around ? `?around=${segment(around)}` : ""}`,
  job: (name: string): string => `/jobs/${segment(name)}`,
  editJob: (name: string): string => `/jobs/${segment(name)}/edit`,
  scene: (name: string): string => `/retry-scenes/${segment(name)}`,
  editScene: (name: string): string => `/retry-scenes/${segment(name)}/edit`,
  retryItem: (scene: string, key: string): string => `/retry-scenes/${segment(scene)}?key=${segment(key)}`,
  deadLettersOf: (scene: string): string => `/dead-letters?scene=${segment(scene)}`,
  calendar: (name: string): string => `/calendars/${segment(name)}`,
  queue: (name: string): string => `/queues?queue=${segment(name)}`,
  newSchedule: (workflow: string): string => `/new-schedule?workflow=${segment(workflow)}`,
  taskDefinition: (name: string): string => `/task-definitions/${segment(name)}`,
  newTaskDefinition: "/new-task-definition",
  eventHandler: (name: string): string => `/event-handlers/${segment(name)}`,
  event: (id: string): string => `/events?id=${segment(id)}`,
  eventsOf: (handler: string, outcome?: string): string =>
    `/events?handler=${segment(handler)}${outcome ? `&outcome=${outcome}` : ""}`,
  deliveriesTo: (recipient: string): string => `/alerts?recipient=${segment(recipient)}`,
  newEventHandler: "/new-event-handler",
};
