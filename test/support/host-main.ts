/** Runs inside the extension host, which calls `run`. */
import Mocha from 'mocha';
import { appendFileSync } from 'node:fs';
import { format } from 'node:util';

export interface HostJob {
  files: string[];
  reporter: string;
  output: string;
  grep?: string;
}

export async function run(): Promise<void> {
  const { files, reporter, output, grep }: HostJob = JSON.parse(process.env.BATON_TEST_JOB!);
  const print = (...values: unknown[]) => appendFileSync(output, `${format(...values)}\n`);
  Mocha.reporters.Base.consoleLog = print;
  try {
    const mocha = new Mocha({ reporter, grep, timeout: 60_000, slow: 10_000, color: false });
    for (const file of files) mocha.addFile(file);
    await mocha.loadFilesAsync();
    await new Promise((resolve) => mocha.run(resolve));
  } catch (error) {
    print(error);
    throw error;
  }
}
