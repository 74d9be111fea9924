// A new OpenPGP key (RFC 4880) for Helm to sign with, so that the tests need no GnuPG.
import { generateKeyPairSync, hash, sign } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [RSA, SHA_256, CERTIFICATION] = [1, 8, 0x13];
const TAGS = { signature: 2, secretKey: 5, publicKey: 6, user: 13 };

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const uint = (value, size) => Buffer.from(value.toString(16).padStart(2 * size, '0'), 'hex');
const packet = (tag, body) => bytes([0x81 | (tag << 2)], uint(body.length, 2), body);

function integer(buffer) {
  const value = BigInt(`0x${buffer.toString('hex')}`);
  const bits = value.toString(2).length;
  return bytes(uint(bits, 2), uint(value, Math.ceil(bits / 8)));
}

/** `keyring` is the public key as text, and `flags` make `helm package` sign. */
export function newSigner(folder, name) {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const jwk = privateKey.export({ format: 'jwk' });
  const integers = (...names) => bytes(...names.map((one) => integer(Buffer.from(jwk[one], 'base64url'))));
  const madeAt = uint(Math.floor(Date.now() / 1000) - 60, 4);
  const key = bytes([4], madeAt, [RSA], integers('n', 'e'));
  const hashedKey = bytes([0x99], uint(key.length, 2), key);

  const facts = bytes([5, 2], madeAt, [2, 27, 3], [9, 16], hash('sha1', hashedKey, 'buffer').subarray(-8));
  const head = bytes([4, CERTIFICATION, RSA, SHA_256], uint(facts.length, 2), facts);
  const signed = bytes(hashedKey, [0xb4], uint(name.length, 4), name, head, [4, 0xff], uint(head.length, 4));
  const check = hash('sha256', signed, 'buffer').subarray(0, 2);
  const signature = bytes(head, [0, 0], check, integer(sign('sha256', signed, privateKey)));
  const identity = bytes(packet(TAGS.user, bytes(name)), packet(TAGS.signature, signature));

  const secret = integers('d', 'q', 'p', 'qi');
  const sum = uint(secret.reduce((total, byte) => total + byte, 0) % 65536, 2);
  const file = join(folder, `${name}.gpg`);
  writeFileSync(file, bytes(packet(TAGS.secretKey, bytes(key, [0], secret, sum)), identity));
  const text = bytes(packet(TAGS.publicKey, key), identity).toString('base64').replace(/.{64}/g, '$&\n');
  return {
    keyring: `-----BEGIN PGP PUBLIC KEY BLOCK-----\nComment: ${name}\n\n${text}\n-----END PGP PUBLIC KEY BLOCK-----\n`,
    flags: ['--sign', `--key=${name}`, `--keyring=${file}`],
  };
}
