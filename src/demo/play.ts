import type { ModelCatalog } from '../agent/model';
import { createCatalog } from '../models/catalog';
import type { Run, RunOptions } from '../run/api';
import type { Engine } from '../run/engine';
import { startScriptedServer, type ScriptedServerOptions } from '../testing/scripted-server';
import { DEMO_TASK, demoScript } from './script';

const MODEL = 'anthropic/scripted-demo';

export interface DemoOptions extends Pick<RunOptions, 'trust'> {
  /** By default, slow enough to watch. */
  pace?: ScriptedServerOptions;
}

/** Serves the script until the run that `begin` gives has settled. */
async function withScript(
  { pace = { firstTokenMs: 600, tokensPerSecond: 130 }, trust }: DemoOptions,
  begin: (options: RunOptions) => Promise<Run>,
): Promise<Run> {
  const server = await startScriptedServer(demoScript, pace);
  const catalog = createCatalog({
    anthropic: { baseUrl: server.url, apiKey: server.env.ANTHROPIC_API_KEY },
    facts: { [MODEL]: { price: { input: 0, output: 0 } } },
  });
  // Whatever model an agent's definition names, the demo reaches only the script.
  const models: ModelCatalog = { resolve: () => catalog.resolve(MODEL) };
  const close = () => server.close();
  try {
    const run = await begin({ models, trust, demo: true });
    void run.settled().then(close, close);
    return run;
  } catch (error) {
    await close();
    throw error;
  }
}

/** Starts the sample's task, in an engine whose workspace is a copy of the sample. */
export const playDemo = (engine: Engine, options: DemoOptions = {}): Promise<Run> =>
  withScript(options, (scripted) => engine.start({ text: DEMO_TASK }, scripted));

/** Resumes a demo that was paused or interrupted. */
export const resumeDemo = (run: Run, options: DemoOptions = {}): Promise<Run> =>
  withScript(options, (scripted) => run.resume(scripted).then(() => run));
