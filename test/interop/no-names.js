// Preloaded into a server under fuzzing, so that no made-up host name is ever looked up.
import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { isIP } from "node:net";

const notFound = (name) => Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: "ENOTFOUND" });
const [lookup, promised] = [dns.lookup, dns.promises.lookup];

dns.lookup = (name, ...rest) => (isIP(name) ? lookup(name, ...rest) : process.nextTick(rest.at(-1), notFound(name)));
dns.promises.lookup = (name, options) => (isIP(name) ? promised(name, options) : Promise.reject(notFound(name)));
syncBuiltinESMExports();
