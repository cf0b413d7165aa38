/** Globs as git writes them, which hold in any folder and in any letter case. */
export const SECRET_FILES = [
  ...['.env', '.env.*', '*.env', '.envrc', '.dev.vars'],
  ...['pem', 'key', 'p8', 'p12', 'pfx', 'ppk', 'jks', 'keystore', 'kdbx', 'tfvars', 'tfstate'].map((end) => `*.${end}`),
  ...['rsa', 'dsa', 'ecdsa', 'ed25519'].flatMap((kind) => [`id_${kind}`, `id_${kind}_sk`]),
  ...['.netrc', '_netrc', '.npmrc', '.pypirc', '.pgpass', '.htpasswd', '.git-credentials'],
  ...['credentials', 'credentials.json', ...['', '-', '_'].map((gap) => `service${gap}account*.json`)],
  ...['json', 'yaml', 'yml', 'toml'].flatMap((end) => [`secret.${end}`, `secrets.${end}`]),
  ...['.ssh/**', '.aws/**', '.gnupg/**', '.kube/**', '.git/config', '.git/modules/**/config'],
];
/** These only show how such a file is filled in. */
export const SECRET_TEMPLATES = ['example', 'sample', 'template', 'dist', 'defaults', 'pub'].flatMap((end) => [
  `*.${end}`,
  `*.${end}.env`,
]);

const sourceOf = (glob: string): string =>
  glob.replaceAll('.', '\\.').replace(/\*+/g, (stars) => (stars === '*' ? '[^/]*' : '.+'));

/** A search runs it on every path, and endings alone match several times faster. */
function matcherOf(globs: string[]): RegExp {
  const endings = globs.filter((glob) => glob.startsWith('*')).map((glob) => sourceOf(glob.slice(1)));
  const names = globs.filter((glob) => !glob.startsWith('*')).map(sourceOf);
  return new RegExp(`(${[...endings, ...(names.length ? [`(^|/)(${names.join('|')})`] : [])].join('|')})$`, 'i');
}

const [SECRET, TEMPLATE] = [matcherOf(SECRET_FILES), matcherOf(SECRET_TEMPLATES)];

/** Whether a file at this path usually holds secrets, so that its content reaches a model only by approval. */
export const isSecret = (path: string): boolean => SECRET.test(path) && !TEMPLATE.test(path);
