/** Confines a command on macOS, with the system's `sandbox-exec`. */
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { keyPlaces } from './environment';

export interface SeatbeltPolicy {
  writable: string[];
  unreadable: string[];
  network: boolean;
}

const SERVICES = [
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.system.notification_center',
  'com.apple.system.logger',
  'com.apple.logd',
  'com.apple.bsd.dirhelper',
  'com.apple.FSEvents',
];
const NETWORK_SERVICES = [
  'com.apple.SystemConfiguration.configd',
  'com.apple.SystemConfiguration.DNSConfiguration',
  'com.apple.trustd.agent',
  'com.apple.networkd',
  'com.apple.ocspd',
];

/** The program and arguments to put before a command. Paths go in as parameters, so that they stay text. */
export function confineWithSeatbelt({ writable, unreadable, network }: SeatbeltPolicy): string[] {
  const parameters: string[] = [];
  const subpaths = (paths: string[]) =>
    paths
      .filter((path) => existsSync(path))
      .map((path) => {
        const name = `P${parameters.length}`;
        parameters.push('-D', `${name}=${realpathSync(path)}`);
        return `(subpath (param "${name}"))`;
      });
  const own = subpaths(writable);
  const editors = join(homedir(), 'Library', 'Application Support', 'Code');
  const services = [...SERVICES, ...(network ? NETWORK_SERVICES : [])];
  // Of two rules that match, the later one holds.
  const profile = [
    '(version 1)',
    '(deny default)',
    '(allow process-exec process-fork sysctl-read file-read* pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)',
    '(allow signal process-info* (target same-sandbox))',
    `(allow mach-lookup ${services.map((name) => `(global-name "${name}")`).join(' ')})`,
    ...subpaths([...unreadable, ...keyPlaces(network), editors]).map((path) => `(deny file-read-data ${path})`),
    ...own.map((path) => `(allow file-read-data file-write* network-bind network-outbound ${path})`),
    '(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|tty.*|ptmx|fd/.*|std(out|err)|dtracehelper)$"))',
    '(allow system-socket)',
    ...(network
      ? [
          '(allow network-bind network-inbound (local ip))',
          '(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))',
        ]
      : []),
  ];
  return ['/usr/bin/sandbox-exec', ...parameters, '-p', profile.join('\n')];
}
