// Transforms and macros run inside CloudFormation. Only AWS::LanguageExtensions is carried out here.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { LANGUAGE_EXTENSIONS } from './language-extensions.ts';

export const MACRO_CALL = 'Fn::Transform';

/** These do not change what the Kubernetes types receive. */
const AWS_TRANSFORM = /^AWS::(LanguageExtensions|Serverless-|SecretsManager-|CodeDeployBlueGreen|ServiceCatalog)/;
/** SAM makes resources of their own from these, so what they refer to is not needed by the function itself. */
const SAM_OFFSHOOTS = ['DeploymentPreference', 'Events', 'EventInvokeConfig'];

/** Where a macro stands that may rewrite any resource, or add any name: at the top, or among a section's entries. */
export function templateMacros(body: JsonObject): [owner: JsonObject, key: string][] {
  const isOwn = [body.Transform ?? []].flat().some((name) => typeof name !== 'string' || !AWS_TRANSFORM.test(name));
  const owners = [body, body.Parameters, body.Mappings, body.Conditions, body.Resources].filter(callsMacro);
  const calls = owners.map((owner): [JsonObject, string] => [owner, MACRO_CALL]);
  return isOwn ? [[body, 'Transform'], ...calls] : calls;
}

export function callsMacro(value: Json | undefined): value is JsonObject {
  return isJsonObject(value) && MACRO_CALL in value;
}

/** Whether a macro decides some part of this value. */
export function holdsMacro(value: Json | undefined): boolean {
  return typeof value === 'object' && value !== null && (MACRO_CALL in value || Object.values(value).some(holdsMacro));
}

/** As SAM adds a function's role, and a module its contents. A name that is not written may then be right. */
export function mayAddResources(body: JsonObject): boolean {
  const resources = Object.values(isJsonObject(body.Resources) ? body.Resources : {});
  return (
    [body.Transform ?? []].flat().some((transform) => transform !== LANGUAGE_EXTENSIONS) ||
    templateMacros(body).length > 0 ||
    resources.some(
      (resource) => callsMacro(resource) || (isJsonObject(resource) && /::MODULE$/.test(String(resource.Type))),
    )
  );
}

export function ownProperties(type: string, properties: JsonObject): JsonObject {
  if (!type.startsWith('AWS::Serverless::')) return properties;
  return Object.fromEntries(Object.entries(properties).filter(([name]) => !SAM_OFFSHOOTS.includes(name)));
}
