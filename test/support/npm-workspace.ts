const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

/** Two packages, where `app` uses `greet` through the link that `npm install` makes. */
export const NPM_WORKSPACE = {
  '.gitignore': 'node_modules\n',
  '.npmrc': 'audit=false\nfund=false\nupdate-notifier=false\n',
  '.baton/agents.yaml': 'checks:\n  test: npm test\n',
  'package.json': json({
    name: 'shop',
    private: true,
    workspaces: ['packages/*'],
    scripts: { test: 'npm test -w app' },
  }),
  'packages/greet/package.json': json({ name: 'greet', version: '1.0.0' }),
  'packages/greet/index.js': 'exports.greet = (name) => `Hello ${name}`;\n',
  'packages/app/package.json': json({
    name: 'app',
    version: '1.0.0',
    dependencies: { greet: '1.0.0' },
    scripts: { test: 'node test.js' },
  }),
  'packages/app/index.js': "exports.banner = () => require('greet').greet('Ada');\n",
  'packages/app/test.js':
    "require('node:assert').strictEqual(require('./index').banner(), 'Hello Ada');\nconsole.log('banner ok');\n",
};

export const CHANGE_GREET = { file_path: 'packages/greet/index.js', old_string: '(name)', new_string: '({ name })' };
export const FIX_APP = {
  file_path: 'packages/app/index.js',
  old_string: "greet('Ada')",
  new_string: "greet({ name: 'Ada' })",
};
