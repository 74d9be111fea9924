import {
  DeleteParameterCommand,
  GetParameterCommand,
  type ParameterType,
  PutParameterCommand,
  SSMClient,
  type SSMClientConfig,
} from '@aws-sdk/client-ssm';

export class ParameterStore {
  readonly #client: SSMClient;

  constructor(config: SSMClientConfig) {
    this.#client = new SSMClient(config);
  }

  /** `name` may end in `:<version>`. */
  async read(name: string): Promise<string | undefined> {
    const reply = await this.#client.send(new GetParameterCommand({ Name: name })).catch(unlessMissing);
    return reply?.Parameter?.Value;
  }

  async write(Name: string, Value: string, Type: string, Overwrite: boolean): Promise<void> {
    await this.#client.send(new PutParameterCommand({ Name, Value, Type: Type as ParameterType, Overwrite }));
  }

  async remove(Name: string): Promise<void> {
    await this.#client.send(new DeleteParameterCommand({ Name })).catch(unlessMissing);
  }
}

function unlessMissing(error: Error): undefined {
  if (error.name === 'ParameterNotFound' || error.name === 'ParameterVersionNotFound') return undefined;
  throw error;
}
