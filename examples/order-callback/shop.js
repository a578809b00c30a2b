// A shop tells a merchant of three paid orders. The merchant is a small server in this same file.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { NotRetryableError, Worker } from "downbeat";

// How often the merchant fails before it accepts each order.
const failures = { A1: 0, B2: 3, C3: Infinity };
const merchant = createServer((request, response) => {
  void json(request).then(({ orderId }) => response.writeHead(failures[orderId]-- > 0 ? 503 : 204).end());
});
await once(merchant.listen(0, "127.0.0.1"), "listening");

const worker = new Worker({ url: process.env.DOWNBEAT_URL, token: process.env.DOWNBEAT_TOKEN });

const tellMerchant = worker.retryable(
  "order-callback",
  {
    localTries: 2,
    // A real shop would wait longer: ["1m", "5m", "15m", "1h"].
    backoff: ["1s", "2s"],
    retryCount: 2,
    key: ({ orderId }) => orderId,
    onComplete: ({ input }) => console.log(`${input.key} ended ${input.status}`),
  },
  async (order) => {
    const url = `http://127.0.0.1:${merchant.address().port}`;
    const { ok, status } = await fetch(url, { method: "POST", body: JSON.stringify(order) });
    if (status === 404) throw new NotRetryableError("The merchant knows no such order");
    if (!ok) throw new Error(`The merchant answered ${status}`);
  },
);

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void worker.stop().then(() => merchant.close()));
await worker.start();

for (const orderId of Object.keys(failures)) {
  const { status } = await tellMerchant({ orderId });
  console.log(`${orderId} ${status}`);
}
