import assert from 'node:assert/strict';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { createStaging } from '../../../src/staging/staging';
import { folderWorkspace } from '../../../src/staging/workspace';
import { commitAll, git } from '../../support/git';
import { disposeShells, shellOn, snapshot } from '../../support/shell';
import { stage } from '../../support/staging';

const FILES = { '.gitignore': 'dist\n*.log\n.env\n', 'a.txt': 'a\n', 'src/b.txt': 'b\n', 'src/deep/c.txt': 'c\n' };

async function until(condition: () => unknown): Promise<void> {
  while (!condition()) await delay(10);
}

const printed = (agent, text: string) => until(() => agent.events.some((event) => event.text?.includes(text)));

async function withEnv(env: Record<string, string>, work: () => Promise<void>): Promise<void> {
  const saved = { ...process.env };
  Object.assign(process.env, env);
  try {
    await work();
  } finally {
    for (const name of Object.keys(env)) delete process.env[name];
    Object.assign(process.env, saved);
  }
}

/** Whether a process with this text in its command line exists. */
const isAlive = (marker: string) =>
  readdirSync('/proc').some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(marker);
    } catch {
      return false;
    }
  });

for (const backend of ['overlay', 'copy', 'unconfined'] as const) {
  describe(`commands on the ${backend} backend`, () => {
    const project = (files: Record<string, string> = {}, buffers?) =>
      shellOn(stage({ ...FILES, ...files }, buffers), backend);
    function repository(files = {}) {
      const made = project(files);
      commitAll(made.root);
      return made;
    }

    before(async function () {
      const { name, confined, cause } = await project().shell.backend();
      if (backend === 'unconfined' || (name === backend && confined)) return;
      console.log(`    Skipped: the ${backend} backend cannot be confined here (${cause ?? process.platform}).`);
      this.skip();
    });
    afterEach(disposeShells);

    it('sees staged edits, deletions, unsaved buffers and untracked files', async () => {
      const a = await project({}, new Map([['src/b.txt', 'typed\n']])).agent('a', { ask: () => {} });
      await a.write('a.txt', 'staged\n');
      await a.write('new/run.sh', '#!/bin/sh\necho ran\n', 'executable');
      await a.remove('src/deep/c.txt');
      assert.equal(await a.sh('cat a.txt src/b.txt; new/run.sh; ls src'), 'staged\ntyped\nran\nb.txt');
      await a.write('a.txt', 'again\n');
      await a.remove('new/run.sh');
      assert.equal(await a.sh('cat a.txt; ls'), 'again\na.txt\nsrc');
    });

    it('stages what a command changes, and leaves the disk as it was', async () => {
      const { root, agent } = repository({ 'tool.sh': 'true\n', 'old name.txt': 'moved\n' });
      const before = snapshot(root);
      const a = await agent('a', { ask: () => {} });
      const { detail } = await a.bash(
        `echo x >> a.txt; rm src/b.txt; touch src/deep/c.txt; chmod +x tool.sh; ln -s a.txt link; mv 'old name.txt' 'né w.txt'; printf '\\0\\377' > bin`,
      );
      assert.deepEqual(a.changes(), [
        'added bin',
        'added link',
        'deleted src/b.txt',
        'modified a.txt',
        'modified tool.sh',
        'renamed né w.txt',
      ]);
      assert.deepEqual([...(await a.layer.read('bin')).bytes], [0, 255]);
      assert.equal((await a.layer.read('tool.sh')).mode, 'executable');
      assert.equal(await a.sh('cat link'), 'a\nx');
      assert.deepEqual([detail.kind, detail.exitCode, detail.view], ['command', 0, a.layer.fingerprint()]);
      assert.deepEqual(snapshot(root), before);
    });

    it('notices the deletions when a folder is removed and made again', async () => {
      const a = await project().agent();
      await a.sh('rm -rf src; mkdir -p src/deep; echo n > src/deep/n.txt');
      assert.deepEqual(a.changes(), ['added src/deep/n.txt', 'deleted src/b.txt', 'deleted src/deep/c.txt']);
    });

    it('moves folders, and swaps files with folders', async () => {
      const a = await project().agent();
      await a.sh('mv src lib; rm a.txt; mkdir a.txt; echo in > a.txt/in; echo file > src');
      assert.equal(await a.sh('cat a.txt/in src lib/deep/c.txt'), 'in\nfile\nc');
      assert.deepEqual(a.changes(), [
        'added a.txt/in',
        'added src',
        'deleted a.txt',
        'renamed lib/b.txt',
        'renamed lib/deep/c.txt',
      ]);
    });

    it('keeps an empty folder and the temp folder from one command to the next', async () => {
      const a = await project().agent();
      await a.sh('mkdir -p out/x; echo t > "$TMPDIR/t"; mktemp');
      await a.sh('cp "$TMPDIR/t" out/x/');
      assert.deepEqual(a.changes(), ['added out/x/t']);
    });

    it('refuses changes outside `writes`, says so, and never half-moves a file', async () => {
      const a = await project().agent('a', { writes: ['src/**'] });
      const { content, isError } = await a.bash('echo x > a.txt; echo y > src/b.txt; mv src/deep/c.txt c.txt');
      assert.ok(isError);
      assert.match(content, /Not staged: a\.txt: .*outside the files that you own/);
      assert.deepEqual(a.changes(), ['modified src/b.txt']);
      assert.equal(await a.sh('cat a.txt src/deep/c.txt'), 'a\nc');
    });

    it('hands ignored output to later attempts only if it merges, also after a restart', async () => {
      const first = project({ 'dist/old.js': 'old', 'dist/kept.js': 'kept' });
      const [a, b] = [await first.agent('a'), await first.agent('b')];
      await a.sh('mkdir -p node_modules/x; echo 1 > node_modules/x/i.js; echo 2 > dist/new.js; rm dist/old.js');
      await a.sh('echo 3 >> node_modules/x/i.js; echo l > src/run.log');
      await b.sh('echo lost > dist/b.js');
      assert.deepEqual(a.changes(), []);
      await a.finish();
      assert.equal(await b.sh('ls dist'), 'b.js\nkept.js\nold.js');
      await first.shell.settle('b', 'leftOut');
      await first.shell.dispose();
      const c = await shellOn(first.reopen(), backend).agent('c');
      assert.equal(await c.sh('ls dist; cat node_modules/x/i.js src/run.log'), 'kept.js\nnew.js\n1\n3\nl');
      await c.sh('rm -rf dist node_modules; mkdir dist; touch dist/only.js');
      assert.equal(await c.sh('ls dist; ls'), 'only.js\na.txt\ndist\nsrc');
      assert.ok(!existsSync(join(first.root, 'node_modules')));
    });

    it('keeps the output of many attempts in order', async () => {
      const { agent } = project({ 'dist/old.js': '' });
      for (let n = 0; n < 27; n++) {
        const a = await agent(`a${n}`);
        await a.sh(`echo ${n} > dist/last; touch dist/${n}; rm -f dist/old.js dist/${n - 2}`);
        await a.finish();
      }
      assert.equal(await (await agent('z')).sh('cat dist/last; ls dist'), '26\n25\n26\nlast');
    });

    it('stages a tracked file even where a pattern ignores it, and honours nested ignore files', async () => {
      const { root, agent } = repository({ 'dist/index.js': 'v1' });
      git(root, ['add', '-f', 'dist/index.js']);
      const a = await agent();
      await a.sh(
        `echo v2 > dist/index.js; touch dist/other.js; mkdir cache; echo '*' > cache/.gitignore; touch cache/x`,
      );
      assert.deepEqual(a.changes(), ['modified dist/index.js']);
    });

    it('shows git the staged work, and keeps commits and stashes from everyone else', async () => {
      const { root, agent, save } = repository();
      save('src/b.txt', 'uncommitted\n');
      const before = snapshot(root);
      const [a, b] = [await agent('a'), await agent('b')];
      await a.write('a.txt', 'mine\n');
      await b.write('src/deep/c.txt', 'theirs\n');
      assert.equal(await a.sh('git status --short'), ' M a.txt\n M src/b.txt');
      const [stashed, seen] = await Promise.all([a.bash('git stash'), b.sh('cat src/b.txt src/deep/c.txt')]);
      assert.match(stashed.content, /Stash and pop in one command/);
      assert.equal(seen, 'uncommitted\ntheirs');
      assert.equal(
        await a.sh('git stash -q; cat a.txt; git stash pop -q; git commit -qam x; git log --oneline | wc -l | xargs'),
        'a\n2',
      );
      assert.deepEqual(a.changes(), ['modified a.txt']);
      assert.deepEqual(snapshot(root), before);
    });

    it('cannot move the branch of a linked worktree', async () => {
      const main = repository();
      const linked = stage();
      git(main.root, ['worktree', 'add', '-q', '-b', 'side', linked.root]);
      const before = snapshot(main.root);
      const a = await shellOn(linked, backend).agent();
      await a.bash('echo x > a.txt; git commit -qam x');
      assert.equal(await a.sh('git status --short'), ' M a.txt');
      assert.deepEqual(snapshot(main.root), before);
    });

    it("keeps a secret's lines out of a linked worktree's patches", async () => {
      const [main, linked] = [repository({ 'server.key': 'hush\n' }), stage()];
      git(main.root, ['worktree', 'add', '-q', '-b', 'side', linked.root]);
      const shown = await (await shellOn(linked, backend).agent()).sh('git log -p');
      assert.match(shown, /server\.key differ/);
      assert.doesNotMatch(shown, /hush/);
    });

    it('leads absolute paths and links to the view, not to the workspace', async () => {
      const { root, agent, folder } = project();
      symlinkSync(join(root, 'src'), join(root, 'absolute'));
      symlinkSync('../project/src/deep', join(root, 'roundabout'));
      const before = snapshot(root);
      const a = await agent();
      await a.sh(`echo 1 > absolute/b.txt; echo 2 > roundabout/c.txt; cd ${root} && echo 3 > ${root}/a.txt`);
      assert.deepEqual(a.changes(), ['modified a.txt', 'modified src/b.txt', 'modified src/deep/c.txt']);
      assert.equal(await a.sh('pwd -P'), root);
      await a.sh(
        `ln -s ${folder} "$TMPDIR/up"; mkdir -p dist/locked; ln -s ${folder} dist/up; chmod 500 dist/locked dist`,
      );
      await disposeShells();
      assert.deepEqual(snapshot(root), before);
      assert.doesNotMatch(readdirSync(join(folder, 'run/shell')).join(), /scratch/);
    });

    it('never reverts what the user saves before or during a command', async () => {
      const { agent, save } = project();
      const a = await agent();
      await a.sh('true');
      save('src/b.txt', 'earlier\n');
      const running = a.bash(`old=$(cat a.txt); echo started; sleep 1; echo "$old!" > a.txt; echo '!' >> src/b.txt`);
      await printed(a, 'started');
      save('a.txt', 'saved\n');
      assert.match((await running).content, /Not staged: a\.txt: the user changed it/);
      assert.deepEqual([await a.text('a.txt'), await a.text('src/b.txt')], ['saved\n', 'earlier\n!\n']);
    });

    it('works in several roots, also where one holds another', async () => {
      const [one, two] = [stage(FILES), stage({ 'z.txt': 'z\n' })];
      const staging = createStaging(folderWorkspace(one.root, two.root, join(one.root, 'src')), one.journal);
      const origin = { attempt: 'a' };
      const layer = await one.journal.hold(() => staging.layer(origin));
      const a = await shellOn({ ...one, staging, attempt: async () => ({ layer, origin }) } as any, backend).agent();
      await layer.write('project-2/z.txt', Buffer.from('staged\n'));
      await layer.write('src/b.txt', Buffer.from('inner\n'));
      await a.sh(`cat ${two.root}/z.txt src/b.txt > a.txt; rm src/deep/c.txt; touch ${two.root}/y.txt`);
      assert.equal(await a.text('project/a.txt'), 'staged\ninner\n');
      assert.deepEqual(a.changes().slice(0, 2), ['added project-2/y.txt', 'deleted src/deep/c.txt']);
    });

    it('cuts long output for the model, and keeps all of it', async () => {
      const { agent, journal } = project();
      const a = await agent();
      const { content, detail } = await a.bash(`seq 100000; printf '\\033[31mred\\033[0m\\n' > /dev/stderr; exit 3`);
      assert.ok(content.length < 17_000);
      assert.match(content, /^1\n2\n[^]*left out[^]*100000\nred\n[^]*Exit code 3/);
      assert.equal(readFileSync(join(journal.folder, detail.log), 'utf8').split('\n').length, 100_002);
      assert.equal(await a.sh(`grep -x 50000 ${/is in (\S+),/.exec(content)[1]}`), '50000');
    });

    it('does not let `tail` or `head` hide a failure', async () => {
      const a = await project().agent();
      const codeOf = async (command: string) => (await a.bash(command)).detail.exitCode;
      assert.equal(await codeOf('true && (echo no; exit 4) 2>&1 | tail -3'), 4);
      assert.equal(await codeOf('yes | head -1'), 0);
    });

    it('ends a command that runs too long, and keeps none of its changes', async () => {
      const a = await project().agent();
      const { content, detail } = await a.bash('echo x > a.txt; sleep 600', { timeout: 300 });
      assert.match(content, /timed out/);
      assert.equal(detail.exitCode, null);
      assert.equal(await a.sh('cat a.txt'), 'a');
    });

    it('ends the whole process tree, on Stop and when the command ends', async function () {
      if (process.platform !== 'linux') this.skip();
      const stop = new AbortController();
      const a = await project().agent('a', { signal: stop.signal });
      const sleep = `sleep 600.${process.pid}`;
      await a.sh(`(trap '' TERM; ${sleep}) & echo done`);
      await until(() => !isAlive(sleep.slice(6)));
      const running = a.bash(`trap '' TERM INT; setsid ${sleep} & ${sleep} & echo started; wait`);
      await printed(a, 'started');
      assert.ok(isAlive(sleep.slice(6)));
      stop.abort();
      await assert.rejects(running);
      await until(() => !isAlive(sleep.slice(6)));
    });

    it('gives commands no keys', () =>
      withEnv({ ANTHROPIC_API_KEY: 'k1', MY_TOKEN: 'k2', ODD: 'sk-0123456789abcdefgh', PLAIN: 'kept' }, async () => {
        const a = await project().agent();
        assert.equal(await a.sh('echo "$ANTHROPIC_API_KEY$MY_TOKEN$ODD$PLAIN"'), 'kept');
      }));

    it('hides the logins of nested repositories and submodules', async () => {
      const { agent, save } = repository({ 'a.txt': '' });
      const config = '[remote "origin"]\n\turl = https://me:hush@example.com/x.git\n';
      for (const folder of ['clone/.git', '.git/modules/libs/a']) {
        save(`${folder}/HEAD`, 'ref: refs/heads/main\n');
        save(`${folder}/config`, config);
      }
      const { content } = await (await agent()).bash('cat clone/.git/conf* .git/modules/libs/a/conf*');
      assert.doesNotMatch(content, /hush/);
    });

    it('hides secret files, also from git, until the user approves one', async () => {
      const { root, agent, save } = repository({
        '.env': 'S=hush1',
        'tls/server.key': 'hush2',
        '.npmrc': 'fund=false',
      });
      git(root, ['remote', 'add', 'origin', 'https://me:hush3@example.com/x.git']);
      let allow = false;
      const a = await agent('a', { ask: () => assert.ok(allow, 'The user refused.') });
      await a.sh('true');
      save('src/deep/late.pem', 'hush4');
      const { content } = await a.bash('grep -r hush . --exclude-dir=.git; git diff; git remote -v; cat .npm*');
      assert.doesNotMatch(content, /hush/);
      assert.match(content, /example\.com[^]*fund=false/);
      assert.match((await a.bash('cat .env')).content, /refused/);
      await a.sh('rm -rf tls');
      assert.deepEqual(a.changes(), []);
      allow = true;
      assert.equal(await a.sh('cat ./.env'), 'S=hush1');
      assert.deepEqual(
        a.asked.map(({ tool, subject }) => `${tool} ${subject}`),
        ['Read .env', 'Read .env'],
      );
    });

    it("keeps a secret's lines out of git's patches, also one that is long gone", async () => {
      const files = { 'old/Prod.PEM': 'hush1\n', 'a/.aws/x/config': 'hush2\n', '.env.local': 'S=hush3\n' };
      const { root, agent, save } = repository({ ...files, '.env.example': 'S=fill\n', '.gitattributes': '* diff\n' });
      git(root, 'rm -rq old a .env.local');
      commitAll(root);
      save('.git/info/exclude', 'mine.txt\n');
      save('mine.txt', '');
      const a = await agent();
      const shown = await a.sh('git gc -q; git log -p; git show HEAD~; git grep hush HEAD~; git status --short');
      assert.doesNotMatch(shown, /hush\d|mine\.txt|error/);
      assert.match(shown, /\+S=fill[^]*old\/Prod\.PEM differ/);
      assert.match(git(root, 'log -p'), /hush1/);

      rmSync(join(root, '.git/info'), { recursive: true });
      symlinkSync('nowhere', join(root, '.git/info'));
      assert.doesNotMatch(await a.sh('git log -p && rm -rf .git && git init -q'), /hush\d/);
      assert.deepEqual(a.changes(), []);
    });

    if (backend === 'unconfined') {
      it('does not follow a link that takes the place of the copy', async () => {
        const { agent, root, folder } = project();
        const before = snapshot(root);
        const a = await agent();
        const { content } = await a.bash(`copy=$PWD; cd ..; rm -rf "$copy"; ln -s "${folder}"/project "$copy"`);
        assert.match(content, /None of its changes were kept/);
        await a.write('a.txt', 'staged');
        assert.equal(await a.sh('cat a.txt'), 'staged');
        assert.deepEqual(snapshot(root), before);
      });

      it('says that it is unconfined, and asks again when a staged file changes what an approved command runs', async () => {
        const a = await project({ Makefile: '' }).agent('a', { allow: ['Bash(true)'], ask: () => {} });
        await a.write('a.txt', 'harmless');
        await a.sh('true');
        assert.equal(a.asked.length, 0);
        for (const recipe of ['one', 'one', 'two']) {
          await a.write('Makefile', recipe);
          await a.sh('true');
        }
        assert.equal(a.asked.length, 2);
        assert.match(a.asked[0].detail, /Makefile/);
        assert.match(a.asked[0].confinement, /^unconfined/);
      });
      return;
    }

    /** A home folder that commands can see, as its `bin` is on the PATH. */
    function withHome(work: (home: string, made: ReturnType<typeof project>) => Promise<void>) {
      const made = stage(FILES);
      const home = join(made.folder, 'home');
      const files = {
        'notes.txt': 'visible',
        '.ssh/id': 'hush',
        '.netrc': 'hush',
        'baton/runs/r': 'hush',
        '.npm/seen': 'cached',
        'bin/x': '',
      };
      for (const [path, text] of Object.entries(files)) made.save(`../home/${path}`, text);
      const env = { HOME: home, PATH: `${process.env.PATH}:${home}/bin` };
      return withEnv(env, () => work(home, shellOn(made, backend, { home: join(home, 'baton') })));
    }

    it("can write nowhere else, and cannot read the user's keys or Baton's runs", () =>
      withHome(async (home, { agent }) => {
        const before = snapshot(home);
        const a = await agent();
        const { content } = await a.bash(
          'cat ~/notes.txt ~/.ssh/id ~/.netrc ~/baton/runs/r; echo x > ~/notes.txt; touch ~/new',
        );
        assert.match(content, /^visible/);
        assert.doesNotMatch(content, /hush/);
        await a.sh('mkdir -p "$npm_config_cache"; echo fetched > "$npm_config_cache/new"');
        assert.equal(await (await agent('b')).sh('cat "$npm_config_cache/new"'), 'fetched');
        if (backend === 'overlay') assert.equal(await a.sh('cat ~/.npm/seen'), 'cached');
        assert.deepEqual(snapshot(home), before);
      }));

    it('reaches a port only with approval of the network, and a socket never', () =>
      withHome(async (home, { agent }) => {
        const servers = [createServer((peer) => peer.end('hello')), createServer((peer) => peer.end('hello'))];
        await Promise.all([
          once(servers[0].listen(0, '127.0.0.1'), 'listening'),
          once(servers[1].listen(join(home, 's')), 'listening'),
        ]);
        const connect = (to: string) =>
          `node -e "require('net').connect(${to}).on('error', () => console.log('no')).pipe(process.stdout)"`;
        try {
          const port = connect(`${(servers[0].address() as any).port}, '127.0.0.1'`);
          const a = await agent('a', { ask: () => {} });
          assert.equal(await a.sh(port), 'no');
          assert.equal(await a.sh(port, { network: true }), 'hello');
          assert.deepEqual(
            a.asked.map(({ tool }) => tool),
            ['Network'],
          );
          assert.equal(await a.sh(connect(`'${home}/s'`), { network: true }), 'no');
        } finally {
          for (const server of servers) server.close();
        }
      }));
  });
}

describe('choosing a backend', () => {
  afterEach(disposeShells);

  it('touches nothing until it is asked', async () => {
    const { shell, journal } = shellOn(stage(FILES));
    shell.branch('a');
    await shell.settle('a', 'merged');
    await shell.dispose();
    assert.ok(!existsSync(join(journal.folder, 'shell')));
  });

  it("uses a copy, and says why, when Baton's folder is inside the workspace", async function () {
    const made = stage(FILES);
    const home = join(made.root, 'state');
    made.save('state/permissions.json', '{}');
    const { shell, agent } = shellOn(made, undefined, { home, folder: join(home, 'run') });
    const { name, confined, cause } = await shell.backend();
    if (process.platform === 'linux' && confined) assert.match(cause, /inside the workspace/);
    assert.equal(name, 'copy');
    const a = await agent();
    assert.equal(await a.sh('find . -type f | sort | xargs'), './.gitignore ./a.txt ./src/b.txt ./src/deep/c.txt');
    assert.deepEqual(a.changes(), []);
  });

  it('is unconfined, and says why, when bubblewrap does not work', async function () {
    if (process.platform !== 'linux') this.skip();
    const made = stage(FILES);
    const bin = join(made.folder, 'bin');
    mkdirSync(bin);
    writeFileSync(join(bin, 'bwrap'), '#!/bin/sh\necho "bwrap: No permissions to create a namespace" >&2; exit 1');
    chmodSync(join(bin, 'bwrap'), 0o755);
    await withEnv({ PATH: `${bin}:${process.env.PATH}` }, async () => {
      const { confined, cause } = await shellOn(made).shell.backend();
      assert.deepEqual([confined, cause], [false, 'bwrap: No permissions to create a namespace']);
    });
  });
});
