import com.xxl.job.core.context.XxlJobHelper;
import com.xxl.job.core.executor.impl.XxlJobSimpleExecutor;
import com.xxl.job.core.handler.annotation.XxlJob;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** An executor as its users write one. Arguments: the admin's address, app name, token, port, and a folder for logs. */
public class Executor {
  @XxlJob("greet")
  public void greet() {
    XxlJobHelper.log("Greeting {}", XxlJobHelper.getJobParam());
    XxlJobHelper.handleSuccess("你好, " + XxlJobHelper.getJobParam());
  }

  @XxlJob("explode")
  public void explode() {
    throw new IllegalStateException("库存不足");
  }

  @XxlJob("linger")
  public void linger() throws InterruptedException {
    XxlJobHelper.log("Lingering");
    try {
      Thread.sleep(600_000);
    } finally {
      XxlJobHelper.log("Interrupted");
    }
  }

  @XxlJob("sweep")
  public void sweep() {
    XxlJobHelper.handleSuccess(XxlJobHelper.getShardIndex() + " of " + XxlJobHelper.getShardTotal());
  }

  @XxlJob("chatter")
  public void chatter() {
    for (int line = 0; line < 2500; line++) XxlJobHelper.log("Line {}.", line);
  }

  /** The library can only listen on every address, so in this process "every address" is made to mean loopback. */
  private static void keepToLoopback() throws ReflectiveOperationException {
    var holderField = InetAddress.class.getDeclaredField("holder");
    holderField.setAccessible(true);
    var holder = holderField.get(new InetSocketAddress(0).getAddress());
    var address = holder.getClass().getDeclaredField("address");
    address.setAccessible(true);
    address.setInt(holder, 0x7f000001);
    if (!new InetSocketAddress(0).getAddress().isLoopbackAddress()) {
      throw new IllegalStateException("The executor would listen beyond loopback");
    }
  }

  public static void main(String[] args) throws Exception {
    keepToLoopback();
    var executor = new XxlJobSimpleExecutor();
    executor.setAdminAddresses(args[0]);
    executor.setAppname(args[1]);
    executor.setAccessToken(args[2]);
    executor.setIp("127.0.0.1");
    executor.setPort(Integer.parseInt(args[3]));
    executor.setLogPath(args[4]);
    executor.setXxlJobBeanList(List.of(new Executor()));
    Runtime.getRuntime().addShutdownHook(new Thread(executor::destroy));
    executor.start();
    System.in.read();
    System.exit(0);
  }
}
