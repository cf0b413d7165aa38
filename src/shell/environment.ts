import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

const SECRET_NAME = /(^|_)(API_?KEY|KEY|PAT|AUTH|PASS)(_|$)|TOKEN(?!IZER)|SECRET|PASSWORD|PASSWD|CREDENTIAL/i;
/** These lead to a provider, the editor, the desktop or the user's repository. */
const HOST_NAME =
  /^(ANTHROPIC_|OPENAI_|BATON_|VSCODE_|ELECTRON_|CODE_SERVER_|DBUS_|OTEL_.*HEADERS$|(WAYLAND_)?DISPLAY$|XDG_RUNTIME_DIR$|NODE_CHANNEL_FD$|BASH_ENV$|CDPATH$|(OLD)?PWD$|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ASKPASS|CONFIG_(COUNT|KEY_\d+|VALUE_\d+))$)/i;
/** A provider's key, or an address with a password. A proxy's is kept, as nothing installs without it. */
const SECRET_VALUE = /^sk-[\w-]{16,}$|:\/\/[^\s/:@]*:[^\s/@]+@/;

/** The host's variables, without its keys. */
export function hostEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(
      ([name, value = '']) =>
        !SECRET_NAME.test(name) && !HOST_NAME.test(name) && (/proxy$/i.test(name) || !SECRET_VALUE.test(value)),
    ),
  );
}

/** Keeps programs from waiting for a person, or drawing for one. */
export const UNATTENDED = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  TERM: 'dumb',
};

/** Folders in the user's home that build tools write to, and the variable that moves each. */
export const TOOL_CACHES: { folder: string; variable?: string }[] = [
  { folder: '.npm', variable: 'npm_config_cache' },
  { folder: '.cache', variable: 'XDG_CACHE_HOME' },
  { folder: '.yarn/berry', variable: 'YARN_GLOBAL_FOLDER' },
  { folder: '.bun/install/cache', variable: 'BUN_INSTALL_CACHE_DIR' },
  { folder: '.gradle', variable: 'GRADLE_USER_HOME' },
  { folder: '.nuget/packages', variable: 'NUGET_PACKAGES' },
  { folder: 'go/pkg' },
  { folder: '.cargo' },
  { folder: '.m2' },
];

/** Points tools at private caches, but for those whose folder in the user's home is in `writable`. */
export function cacheVariables(caches: string, writable: readonly string[] = []): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = { GOCACHE: join(caches, 'go-build') };
  for (const { folder, variable } of TOOL_CACHES) {
    if (!variable) continue;
    env[variable] = join(writable.includes(folder) ? homedir() : caches, folder);
  }
  return env;
}

const KEY_PLACES = [
  '.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pgpass .vault-token .password-store .terraform.d',
  '.config/gh .config/gcloud .config/op .config/git/credentials .config/github-copilot .config/anthropic',
  '.claude .claude.json .codex .gemini .cache/huggingface/token .local/share/keyrings Library/Keychains',
  '.config/Code .config/code-server .local/share/code-server/User .vscode-server/data .mozilla .config/google-chrome',
  '.config/chromium .bash_history .zsh_history .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .config/fish',
].flatMap((line) => line.split(' '));
const REGISTRY_LOGINS = '.npmrc .yarnrc.yml .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml';

/** What holds the user's own keys. Installing needs the logins to package registries, so they come with the network. */
export const keyPlaces = (network: boolean): string[] =>
  [...KEY_PLACES, ...(network ? [] : REGISTRY_LOGINS.split(' '))].map((place) => join(homedir(), place));

export const searchPath = (): string[] => (process.env.PATH ?? '').split(delimiter).filter(Boolean);

/** Rules are matched on bash's grammar, so no other shell will do. */
export function findBash(): string {
  // The bash on Windows' own PATH starts WSL, which is another machine.
  const candidates =
    process.platform === 'win32'
      ? searchPath()
          .filter((folder) => existsSync(join(folder, 'git.exe')))
          .flatMap((folder) => [dirname(folder), dirname(dirname(folder))].map((git) => join(git, 'bin', 'bash.exe')))
      : ['/bin', ...searchPath()].map((folder) => join(folder, 'bash'));
  const bash = candidates.find((candidate) => existsSync(candidate));
  if (bash) return bash;
  const remedy = process.platform === 'win32' ? 'Git for Windows, which includes it' : 'it';
  throw new Error(`Commands need bash, which was not found. Install ${remedy}, and restart the editor.`);
}
