import { createPrivateKey, createPublicKey, generateKeyPairSync, hash, type KeyObject } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const keyFile = (home: string): string => join(home, 'receipt-key.pem');

function readKey(file: string): KeyObject {
  try {
    const key = createPrivateKey(readFileSync(file));
    if (key.asymmetricKeyType !== 'ed25519') throw new Error(`It is a key for ${key.asymmetricKeyType}.`);
    return key;
  } catch (cause) {
    throw new Error(`${file} holds no Ed25519 private key. Restore it, or remove it to get a new key.`, { cause });
  }
}

/** The user's private key, which is made the first time that it is needed. */
export function signingKey(home: string): KeyObject {
  const file = keyFile(home);
  if (!existsSync(file)) {
    const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
    mkdirSync(home, { recursive: true, mode: 0o700 });
    writeFileSync(file, pem, { flag: 'wx', mode: 0o600 });
  }
  return readKey(file);
}

export const fingerprintOf = (publicKey: KeyObject): string =>
  hash('sha256', publicKey.export({ type: 'spki', format: 'der' }));

/** The fingerprint of the user's key, if they have one. */
export const ownFingerprint = (home: string): string | undefined =>
  existsSync(keyFile(home)) ? fingerprintOf(createPublicKey(readKey(keyFile(home)))) : undefined;
