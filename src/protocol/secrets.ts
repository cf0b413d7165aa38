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

function matcherOf(globs: string[]): RegExp {
  const sources = globs.map((glob) =>
    glob.replaceAll('.', '\\.').replace(/\*+/g, (stars) => (stars === '*' ? '[^/]*' : '.+')),
  );
  return new RegExp(`(^|/)(${sources.join('|')})$`, 'i');
}

const [SECRET, TEMPLATE] = [matcherOf(SECRET_FILES), matcherOf(SECRET_TEMPLATES)];

/** Whether a file at this path usually holds secrets, so that its content reaches a model only by approval. */
export const isSecret = (path: string): boolean => SECRET.test(path) && !TEMPLATE.test(path);
