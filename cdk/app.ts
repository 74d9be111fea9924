// The app behind `cdk deploy` in this checkout.
import { App } from 'aws-cdk-lib';
import { addExampleStack } from './example-stack.ts';

try {
  addExampleStack(new App());
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
