import type { DownloadOptions } from '../../aws/download.ts';

/** `RepoCredentials`, for a repository or a registry. */
export type Credentials = Pick<DownloadOptions, 'username' | 'password' | 'caBundle'>;
