"""An executor as its users write one. Arguments: the admin's address, app name, token, port, and a folder for logs."""

import asyncio
import sys

from pyxxl import ExecutorConfig, PyxxlRunner
from pyxxl.ctx import g

admin, app_name, token, port, folder = sys.argv[1:]
app = PyxxlRunner(
    ExecutorConfig(
        xxl_admin_baseurl=f"{admin}/api/",
        executor_app_name=app_name,
        access_token=token,
        executor_url=f"http://127.0.0.1:{port}",
        executor_listen_host="127.0.0.1",
        executor_listen_port=int(port),
        executor_log_path=f"{folder}/pyxxl.log",
        log_local_dir=folder,
        dotenv_try=False,
    )
)


@app.register(name="greet")
async def greet():
    g.logger.info("Greeting %s", g.xxl_run_data.executorParams)
    return f"你好, {g.xxl_run_data.executorParams}"


@app.register(name="explode")
async def explode():
    raise RuntimeError("库存不足")


@app.register(name="linger")
async def linger():
    g.logger.info("Lingering")
    try:
        await asyncio.sleep(600)
    finally:
        g.logger.info("Interrupted")


@app.register(name="sweep")
def sweep():
    return f"{g.xxl_run_data.broadcastIndex} of {g.xxl_run_data.broadcastTotal}"


@app.register(name="chatter")
async def chatter():
    for line in range(2500):
        g.logger.info("Line %s.", line)


app.run_executor()
