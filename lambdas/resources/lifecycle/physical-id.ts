/** For the types whose ids are API paths. CloudFormation makes up an id for a Create that never answered. */
export function isMadeUp(physicalId: string | undefined): boolean {
  return !physicalId?.startsWith('/api');
}
