/** Holds a connection to the policy at the address that it really goes to, so that DNS cannot change its mind. */
import { lookup } from "node:dns";
import { type LookupFunction, isIP } from "node:net";
import { DownbeatError } from "../model/errors.ts";
import type { OutboundPolicy } from "./policy.ts";

function refusal(host: string, address: string, reason: string): DownbeatError {
  return new DownbeatError(
    "FORBIDDEN",
    `The server may not call ${host}${host === address ? "" : ` (${address})`}: ${reason}`,
  );
}

/** A socket looks up only names, so a host that is an address is checked beforehand. */
export function checkLiteral(policy: OutboundPolicy, hostname: string): void {
  const address = hostname.replaceAll(/^\[|\]$/g, "");
  const reason = isIP(address) && policy(address, address);
  if (reason) throw refusal(address, address, reason);
}

/** Of a name's addresses, only those that are allowed get tried. */
export function lookupUnder(policy: OutboundPolicy): LookupFunction {
  return (host, options, done) =>
    lookup(host, { ...options, all: true }, (error, found) => {
      if (error) return done(error, []);
      const allowed = found.filter(({ address }) => !policy(host, address));
      const { address = "", family } = allowed[0] ?? found[0] ?? {};
      if (allowed.length === 0) return done(refusal(host, address, policy(host, address) ?? "it has no address"), []);
      return options.all ? done(null, allowed) : done(null, address, family);
    });
}
