// The property `Keyring`. Helm 3 reads only binary keyrings, and a template can hold only text.
import { Failure } from '../../runtime/errors.ts';

const BLOCK = /-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END PGP PUBLIC KEY BLOCK-----/gs;
const HEADER_OR_CHECKSUM = /^[ \t]*[\w-]+: .*|\s=[\w+/]{4}\s*$/gm;

/** The packets of every block. A CloudFormation parameter may have turned its line breaks into spaces. */
export function readKeyring(text: string): Buffer {
  const blocks = [...text.matchAll(BLOCK)].map(([, body = '']) => body.replace(HEADER_OR_CHECKSUM, ''));
  if (blocks.length === 0 || !blocks.every((body) => /^\s*[A-Za-z\d+/][A-Za-z\d+/=\s]*$/.test(body)))
    throw new Failure('Keyring is not a list of whole public keys. Give all that "gpg --export --armor" prints');
  return Buffer.concat(blocks.map((body) => Buffer.from(body, 'base64')));
}
