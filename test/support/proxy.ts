import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { scratchFolder } from './files';
import { listen } from './servers';

/** A reserved name, which only the proxy below knows. */
const HOST = 'gateway.invalid';

/** Puts `target` behind a self-signed certificate and a proxy, all on loopback. */
export async function startCompanyNetwork(target: string) {
  const folder = scratchFolder('proxy');
  const [key, certificate] = [join(folder, 'key.pem'), join(folder, 'certificate.pem')];
  const subject = ['-subj', `/CN=${HOST}`, '-addext', `subjectAltName=DNS:${HOST}`];
  const files = ['-keyout', key, '-out', certificate];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '1', ...subject, ...files], {
    stdio: 'ignore',
  });

  const gateway = await listen(
    createSecureServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (incoming, response) => {
      const { method, headers, url } = incoming;
      incoming.pipe(
        request(target + url, { method, headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
        ),
      );
    }),
  );
  const tunnels: string[] = [];
  const proxy = createServer((_, response) => response.writeHead(403).end()).on('connect', ({ url }, client) => {
    if (url !== `${HOST}:443`) return client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    tunnels.push(url);
    client.write('HTTP/1.1 200 Connected\r\n\r\n');
    return pipeline(client, connect(gateway.port, '127.0.0.1'), client, () => {});
  });
  return { url: `https://${HOST}`, proxy: (await listen(proxy)).url, certificate, tunnels };
}
