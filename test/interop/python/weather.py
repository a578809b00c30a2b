import json
import sys
import time
from pathlib import Path

from conductor.client.automator.task_handler import TaskHandler
from conductor.client.configuration.configuration import Configuration
from conductor.client.context import get_task_context
from conductor.client.http.api_client import ApiClient
from conductor.client.http.models import StartWorkflowRequest
from conductor.client.orkes_clients import OrkesClients
from conductor.client.worker.worker_task import worker_task

TEMPERATURES = {"广州": 38, "湖南": 18}


@worker_task(task_definition_name="queryWeather", register_task_def=True)
def query_weather(city: str) -> dict:
    get_task_context().add_log("set temperature")
    return {"temperature": TEMPERATURES[city]}


@worker_task(task_definition_name="sendMessage", register_task_def=True)
def send_message(message: str) -> dict:
    get_task_context().add_log("set sent")
    return {"sent": message}


def main(api: str, workflow_file: str) -> None:
    configuration = Configuration(server_api_url=api)
    clients = OrkesClients(configuration)
    definition = ApiClient(configuration).deserialize_class(json.loads(Path(workflow_file).read_bytes()), "WorkflowDef")
    clients.get_metadata_client().register_workflow_def(definition)

    workflows = clients.get_workflow_client()
    with TaskHandler(configuration=configuration) as handler:
        handler.start_processes()
        for city in TEMPERATURES:
            run_id = workflows.start_workflow(StartWorkflowRequest(name=definition.name, input={"city": city}))
            while (run := workflows.get_workflow(run_id)).is_running():
                time.sleep(0.05)
            found = workflows.search(query=f"workflowId={run_id}").results[0].status
            print("RUN", json.dumps({"id": run_id, "output": run.output, "found": found}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
