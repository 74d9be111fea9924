// Runs a sandbox until it is interrupted, and prints the value for CFN_KUBE_SANDBOX.
import { startSandbox } from '../../cli/sandbox/index.ts';

const interrupt = new AbortController();
for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, () => interrupt.abort());

const sandbox = await startSandbox({ signal: interrupt.signal });
interrupt.signal.onabort = () => sandbox.stop().then(() => process.exit());
console.log(sandbox.descriptionFile);
