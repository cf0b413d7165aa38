import { json, text } from 'node:stream/consumers';
import { ModelError } from '../agent/model';
import { request, type RequestOptions } from '../net/request';
import type { Server } from './faults';

type Destination = Pick<Server, 'baseUrl' | 'provider'> & { remedies: Pick<Server['remedies'], 'address'> };

/** As much of `fetch` as the SDKs use, which spares loading the web streams of a real `Response`. */
export async function fetchFor({ baseUrl, provider, remedies }: Destination): Promise<typeof fetch> {
  async function send(url: string, init: RequestOptions) {
    const { status, headers, body: incoming } = await request(url, init);
    const isPage = status < 300 && headers.get('content-type')?.startsWith('text/html');
    // A redirect is not followed, since it would take the key and the prompt to another address.
    if (isPage || (status >= 300 && status < 400)) {
      incoming.destroy();
      const answer = isPage ? 'a web page' : `a redirect to ${headers.get('location')}`;
      throw new ModelError('unavailable', `${baseUrl} answered with ${answer}. ${remedies.address(provider)}`);
    }
    return {
      url,
      status,
      ok: status < 300,
      headers,
      body: incoming,
      text: () => text(incoming),
      json: () => json(incoming),
    };
  }
  return send as unknown as typeof fetch;
}
