"""A service on snail-job-python. It knows nothing of Downbeat."""

import time

import snailjob as sj


@sj.job("greet")
def greet(args):
    sj.SnailLog.REMOTE.info(f"问候 {args.job_params}")
    return sj.ExecuteResult.success(f"你好, {args.job_params}")


@sj.job("refuse")
def refuse(args):
    return sj.ExecuteResult.failure("库存不足")


@sj.job("crash")
def crash(args):
    raise RuntimeError("The till is jammed")


@sj.job("linger")
def linger(args):
    sj.SnailLog.REMOTE.info("lingering")
    while not sj.ThreadPoolCache.event_is_set(args.task_batch_id):
        time.sleep(0.05)
    print(f"stopped {args.job_params}", flush=True)
    return sj.ExecuteResult.success()


@sj.job("sweep")
def sweep(args):
    return sj.ExecuteResult.success(f"{args.sharding_index}/{args.sharding_total} {args.job_params}")


@sj.job("doubleTotal")
def double_total(args):
    args.append_context("total", 2 * args.get_wf_context("total"))
    return sj.ExecuteResult.success()


squares = sj.MapReduceExecutor("squares")


@squares.map()
def root(args):
    return sj.mr_do_map([1, 2, 3, 4], "square")


@squares.map("square")
def square(args):
    return sj.ExecuteResult.success(args.map_result**2)


@squares.reduce()
def reduce(args):
    return sj.ExecuteResult.success(sum(map(int, args.map_result)))


@squares.merge()
def merge(args):
    return sj.ExecuteResult.success({"sum": sum(map(int, args.reduces)), "parts": len(args.reduces)})


for executor in (greet, refuse, crash, linger, sweep, double_total, squares):
    sj.ExecutorManager.register(executor)
sj.client_main()
