import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { call, pause, rawCall, say, type ScriptedReply } from '../../src/testing/scripted-reply';
import type { ScriptedRequest } from '../../src/testing/scripted-request';
import { startScriptedServer } from '../../src/testing/scripted-server';
import { eventually, useEditor } from '../support/editor';
import { lengthenTranscript } from '../support/long-transcript';
import { detailsOf, entry, inOneScenario, jobOf, nodeOf, nodeSays, startTask } from '../support/panel';
import { report, signal } from '../support/replies';

describe('the run panel, while a run streams', function () {
  inOneScenario(this);
  const [restOfPlan, talk, moreTalk, lastWords] = [signal(), signal(), signal(), signal()];
  let server: Awaited<ReturnType<typeof startScriptedServer>>;
  let panel: FrameLocator;

  const hostile = () =>
    [
      '<script>document.title = "taken"</script>',
      '<img src="x" onerror="document.title = \'taken\'"> and **bold**',
      `![beacon](${server.url}/beacon.png)`,
      '[script](javascript:alert(1)), [command](command:workbench.action.closeWindow) and [a file](notes.md#L2)',
    ].join('\n\n');
  const messages = (from: number, count: number) =>
    Array.from({ length: count }, (_, n) => say(`Message ${from + n}.\n\n`));

  function script(request: ScriptedRequest): ScriptedReply {
    switch (jobOf(request)) {
      case 'talk':
        if (request.turn > 0) return report('I talked.');
        return [
          pause(talk.fired),
          ...messages(1, 500),
          pause(moreTalk.fired),
          ...messages(501, 20),
          pause(lastWords.fired),
          call('Read', { file_path: 'notes.md' }),
        ];
      case 'hostile':
        return [say(hostile()), report('Done.')];
      case 'stuck':
        return request.text.includes('stopped')
          ? report('It worked this time.')
          : [say('Working.'), pause(signal().fired)];
      case 'last':
        return report('Done.');
      default: {
        if (request.turn > 0) return say('All done.');
        const json = (...entries: object[]) => JSON.stringify(entries).slice(1, -1);
        return rawCall(
          'Plan',
          `{"context":"","sub_tasks":[${json(entry('talk', 'explorer', 'Talk.'), entry('hostile', 'explorer', 'Quote.'))},`,
          pause(restOfPlan.fired),
          `${json(entry('last', 'explorer', 'Sum up.', { dependencies: ['talk', 'hostile'] }), entry('stuck', 'explorer', 'Hang.'))}]}`,
        );
      }
    }
  }

  const editor = useEditor(this, async () => {
    server = await startScriptedServer(script);
    return { env: server.env, files: { 'notes.md': 'one\ntwo\n' } };
  });
  after(() => server.close());

  it('opens by itself, leaves the focus where it was, and keeps nodes in place as the plan streams in', async () => {
    panel = await startTask(editor(), 'Stream a plan');
    await nodeOf(panel, 'hostile').waitFor();
    assert.equal(await panel.locator('body').evaluate(() => document.hasFocus()), false);
    const places = () => Promise.all(['talk', 'hostile'].map((id) => nodeOf(panel, id).boundingBox()));
    const before = await places();
    restOfPlan.fire();
    await nodeSays(panel, 'last', /Waiting.*after talk, hostile/);
    await nodeOf(panel, 'stuck').waitFor();
    assert.deepEqual(await places(), before);
  });

  it('shows hostile Markdown as text', async () => {
    await nodeOf(panel, 'hostile').click();
    const reply = detailsOf(panel).locator('.row-text');
    await reply.getByText('<script>document.title = "taken"</script>').waitFor();
    assert.equal(await reply.locator('strong').innerText(), 'bold');
    assert.equal(await reply.locator('script, img, a').count(), 0);
    assert.deepEqual(await reply.getByRole('button').allInnerTexts(), ['a file']);
    assert.equal(await reply.evaluate(() => document.title), 'Baton run');
  });

  it('gets 500 streamed messages as deltas, and follows them', async () => {
    await nodeOf(panel, 'talk').click();
    await detailsOf(panel).getByText('Job talk: Talk.').waitFor();
    await panel.locator('body').evaluate(() => {
      (window as any).heard = [];
      window.addEventListener('message', ({ data }) => (window as any).heard.push(data));
    });
    talk.fire();
    await eventually(async () => assert.ok(await isInView('Message 500.')));
    const heard: any[] = await panel.locator('body').evaluate(() => (window as any).heard);
    assert.deepEqual(
      [...new Set(heard.map(({ type }) => type))].filter((type) => type !== 'reply'),
      ['events'],
    );
    assert.ok(heard.length < 250, `${heard.length} messages`);
    const streamed = heard
      .flatMap(({ events = [] }) => events)
      .filter((event) => event.kind === 'streamed' && event.subTask === 'talk');
    assert.equal(
      streamed
        .map(({ text }) => text)
        .join('')
        .match(/Message \d+/g)?.length,
      500,
    );
  });

  it('stays where the user scrolled to, until they ask for the latest', async () => {
    const transcript = panel.getByRole('region', { name: 'Transcript of talk' });
    await transcript.hover();
    await editor().page.mouse.wheel(0, -2000);
    const latest = panel.getByRole('button', { name: 'Latest' });
    await latest.waitFor();
    moreTalk.fire();
    await transcript.getByText('Message 520.').waitFor();
    assert.equal(await isInView('Message 520.'), false);
    await latest.click();
    await eventually(async () => assert.ok(await isInView('Message 520.')));
    lastWords.fire();
    await eventually(async () => assert.ok(await isInView('I talked.')));
  });

  it('is worked by keyboard alone', async () => {
    await nodeOf(panel, 'talk').press('ArrowRight');
    await detailsOf(panel).getByRole('heading', { name: 'last' }).waitFor();
    await editor().page.keyboard.press('End');
    await detailsOf(panel).getByRole('heading', { name: 'stuck' }).waitFor();
    await editor().page.keyboard.press('Tab');
    await editor().page.keyboard.press('Tab');
    assert.equal(await panel.locator(':focus').innerText(), 'Message');
  });

  it('stops one subagent, retries it, and keeps both attempts', async () => {
    await detailsOf(panel).getByRole('button', { name: 'Stop' }).click();
    await nodeSays(panel, 'stuck', /Stopped/);
    await detailsOf(panel).getByRole('button', { name: 'Retry' }).click();
    await nodeSays(panel, 'stuck', /Complete.*try 2/);
    await detailsOf(panel).getByRole('combobox', { name: 'Attempt' }).selectOption({ label: 'Attempt 1: stopped' });
    await detailsOf(panel).getByRole('group', { name: 'Outcome' }).getByText('Stopped', { exact: true }).waitFor();
  });

  it('comes back after a reload, on the same sub-task', async () => {
    await panel.getByRole('status').getByText('Complete').waitFor();
    await nodeOf(panel, 'talk').click();
    await detailsOf(panel).getByRole('group', { name: 'Report' }).getByText('I talked.').waitFor();
    await editor().reload();
    panel = await editor().webview('panel');
    await detailsOf(panel).getByRole('group', { name: 'Report' }).getByText('I talked.').waitFor();
    assert.deepEqual(server.faults, []);
  });

  it("shows a long transcript's end first, and keeps the reader's place when the rest arrives", async () => {
    await nodeOf(panel, 'last').click();
    await lengthenTranscript(editor().env.BATON_HOME!, 'hostile', 2000);
    await nodeSays(panel, 'hostile', /try 2/);
    // The earlier pages are held back, so that the reader can scroll before they come.
    const page = (await (await panel.locator('body').elementHandle())!.ownerFrame())!;
    await page.evaluate(`{
      const held = new Set();
      const data = Object.getOwnPropertyDescriptor(MessageEvent.prototype, 'data');
      Object.defineProperty(MessageEvent.prototype, 'data', {
        get() {
          const message = data.get.call(this);
          return message?.type === 'earlier' ? void held.add(message) : message;
        },
      });
      window.isHolding = () => held.size > 0;
      window.release = () => {
        Object.defineProperty(MessageEvent.prototype, 'data', data);
        for (const data of held) dispatchEvent(new MessageEvent('message', { data }));
      };
    }`);
    await nodeOf(panel, 'hostile').click();
    await detailsOf(panel).getByRole('group', { name: 'Report' }).getByText('The long read is over.').waitFor();
    await eventually(async () => assert.ok(await page.evaluate('isHolding()')));
    const transcript = panel.getByRole('region', { name: 'Transcript of hostile' });
    await transcript.hover();
    const scrollUpTo = (words: string) =>
      eventually(async () => {
        await editor().page.mouse.wheel(0, -1_000_000);
        assert.ok((await transcript.getByText(words, { exact: true }).count()) && (await isInView(words)));
      });
    await scrollUpTo('Loading earlier entries');
    await editor().screenshot('transcript-loading');
    await editor().setTheme('light');
    await editor().screenshot('transcript-loading-light');
    await editor().page.mouse.wheel(0, 1000);
    await transcript.getByText('Loading earlier entries').waitFor({ state: 'hidden' });
    const reading = await eventually(async () => {
      const steps = await transcript.locator('.row-text').allInnerTexts();
      const middle = steps[steps.length >> 1]!;
      assert.ok(await isInView(middle));
      return middle;
    });
    assert.ok(await panel.locator('.transcript[aria-busy=true]').count());

    await page.evaluate('release()');
    await panel.locator('.transcript[aria-busy=false]').waitFor();
    await eventually(async () => assert.ok(await isInView(reading)));
    await scrollUpTo('Step 1.');
  });

  function isInView(text: string): Promise<boolean> {
    return detailsOf(panel)
      .getByText(text, { exact: true })
      .last()
      .evaluate((element) => {
        const { top, bottom } = element.getBoundingClientRect();
        return top >= 0 && bottom <= window.innerHeight;
      });
  }
});
