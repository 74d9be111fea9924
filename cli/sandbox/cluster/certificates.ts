import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

export interface Certificate {
  certFile: string;
  keyFile: string;
  cert: string;
  key: string;
}

export interface Authority extends Certificate {
  /** `names` is such as `DNS:localhost,IP:127.0.0.1`. */
  issue(names: string): Promise<Certificate>;
}

export async function createAuthority(bin: string, folder: string): Promise<Authority> {
  const create = async (commonName: string, extensions: string[], signer: string[] = []): Promise<Certificate> => {
    const stem = join(folder, randomUUID());
    const [certFile, keyFile] = [`${stem}.crt`, `${stem}.key`];
    const args = [
      ...'req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365'.split(' '),
      ...['-subj', `/CN=${commonName}`, '-out', certFile, '-keyout', keyFile, ...signer],
      ...extensions.flatMap((extension) => ['-addext', extension]),
    ];
    await promisify(execFile)(join(bin, 'openssl'), args, { env: {} });
    return { certFile, keyFile, cert: await readFile(certFile, 'utf8'), key: await readFile(keyFile, 'utf8') };
  };
  const root = await create('cfn-kube sandbox', ['basicConstraints=critical,CA:TRUE', 'keyUsage=critical,keyCertSign']);
  const signer = ['-CA', root.certFile, '-CAkey', root.keyFile];
  return {
    ...root,
    issue: (names) => create('sandbox server', [`subjectAltName=${names}`, 'extendedKeyUsage=serverAuth'], signer),
  };
}
