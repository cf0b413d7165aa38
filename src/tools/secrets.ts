const SECRET = new RegExp(
  String.raw`(^|/)(${[
    String.raw`\.env(\.[^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars`,
    String.raw`[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)`,
    String.raw`id_(rsa|dsa|ecdsa|ed25519)(_sk)?`,
    String.raw`[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials`,
    String.raw`credentials(\.json)?|secrets?\.(json|ya?ml|toml)|service[-_]?account[^/]*\.json`,
    String.raw`\.(ssh|aws|gnupg|kube)/.+|\.git/(modules/.+/)?config`,
  ].join('|')})$`,
  'i',
);
const TEMPLATE = /\.(example|sample|template|dist|defaults|pub)(\.env)?$/i;

/** Whether a file at this path usually holds secrets, so that its content reaches a model only by approval. */
export const isSecret = (path: string): boolean => SECRET.test(path) && !TEMPLATE.test(path);
