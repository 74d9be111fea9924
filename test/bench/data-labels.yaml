# For `npm run data-rule`. Model-labelled: a star marks a kind whose deletion can destroy stored data that no manifest
# can make again. An unseen operator was labelled after the rule stood, and before it was scored.
ack:
  source: aws-controllers-k8s/{ec2,iam,lambda,rds,route53,sqs}-controller, config/crd/bases
  unseen: false
  kinds:
    ec2.services.k8s.aws: Instance* CapacityReservation DHCPOptions EgressOnlyInternetGateway ElasticIPAddress FlowLog
      InternetGateway LaunchTemplate ManagedPrefixList NATGateway NetworkACL RouteTable SecurityGroup Subnet TransitGateway
      TransitGatewayVPCAttachment VPCEndpoint VPCEndpointServiceConfiguration VPCPeeringConnection VPC
    iam.services.k8s.aws: Group InstanceProfile OpenIDConnectProvider Policy Role ServiceLinkedRole User
    lambda.services.k8s.aws: Alias CodeSigningConfig EventSourceMapping Function FunctionURLConfig LayerVersion
      Version
    rds.services.k8s.aws: DBCluster* DBClusterSnapshot* DBInstance* DBSnapshot* GlobalCluster* DBClusterEndpoint
      DBClusterParameterGroup DBParameterGroup DBProxy DBSubnetGroup
    route53.services.k8s.aws: HostedZone* HealthCheck RecordSet
    sqs.services.k8s.aws: Queue*
atlas:
  source: mongodb/mongodb-atlas-kubernetes at 3fb4fa5d9, releases/v2.11.0/deploy/crds
  unseen: false
  kinds:
    atlas.mongodb.com: AtlasDeployment* AtlasProject* AtlasBackupCompliancePolicy AtlasBackupPolicy AtlasBackupSchedule
      AtlasCustomRole AtlasDatabaseUser AtlasDataFederation AtlasFederatedAuth AtlasIPAccessList AtlasNetworkContainer
      AtlasNetworkPeering AtlasOrgSettings AtlasPrivateEndpoint AtlasSearchIndexConfig AtlasStreamConnection AtlasStreamInstance
      AtlasTeam AtlasThirdPartyIntegration
aws-load-balancer:
  source: kubernetes-sigs/aws-load-balancer-controller at 225f44568, config/crd
  unseen: false
  kinds:
    elbv2.k8s.aws: ALBTargetControlConfig IngressClassParams TargetGroupBinding
    gateway.k8s.aws: ListenerRuleConfiguration LoadBalancerConfiguration TargetGroupConfiguration
cloudnative-pg:
  source: cloudnative-pg/cloudnative-pg at a95a534db, config/crd/bases
  unseen: false
  kinds:
    postgresql.cnpg.io: Backup* Cluster* Database* ClusterImageCatalog DatabaseRole FailoverQuorum ImageCatalog
      Pooler Publication ScheduledBackup Subscription
crossplane-aws:
  source: crossplane-contrib/provider-aws at 405d4d48d, package/crds
  unseen: false
  kinds:
    acm.aws.crossplane.io: Certificate
    acmpca.aws.crossplane.io: CertificateAuthority* CertificateAuthorityPermission
    apigateway.aws.crossplane.io: APIKey Authorizer BasePathMapping Deployment DocumentationPart DocumentationVersion
      DomainName GatewayResponse IntegrationResponse Integration MethodResponse Method Model RequestValidator Resource
      RestAPI Stage UsagePlanKey UsagePlan VPCLink
    apigatewayv2.aws.crossplane.io: APIMapping API Authorizer Deployment DomainName IntegrationResponse Integration
      Model RouteResponse Route Stage VPCLink
    athena.aws.crossplane.io: WorkGroup*
    autoscaling.aws.crossplane.io: AutoScalingGroup
    aws.crossplane.io: ProviderConfig ProviderConfigUsage StoreConfig
    batch.aws.crossplane.io: ComputeEnvironment JobDefinition JobQueue Job
    cache.aws.crossplane.io: CacheCluster* ReplicationGroup* CacheSubnetGroup
    cloudfront.aws.crossplane.io: CachePolicy CloudFrontOriginAccessIdentity Distribution OriginAccessControl ResponseHeadersPolicy
    cloudsearch.aws.crossplane.io: Domain*
    cloudwatchlogs.aws.crossplane.io: LogGroup* ResourcePolicy
    cognitoidentity.aws.crossplane.io: IdentityPool*
    cognitoidentityprovider.aws.crossplane.io: UserPool* Group GroupUserMembership IdentityProvider ResourceServer
      UserPoolClient UserPoolDomain
    database.aws.crossplane.io: RDSInstance* DBSubnetGroup
    dax.aws.crossplane.io: Cluster ParameterGroup SubnetGroup
    docdb.aws.crossplane.io: DBCluster* DBInstance* DBClusterParameterGroup DBSubnetGroup
    dynamodb.aws.crossplane.io: Backup* GlobalTable* Table*
    ec2.aws.crossplane.io: Instance* Volume* Address FlowLog InternetGateway LaunchTemplate LaunchTemplateVersion
      NATGateway Route RouteTable SecurityGroupRule SecurityGroup Subnet TransitGatewayRoute TransitGatewayRouteTable
      TransitGateway TransitGatewayVPCAttachment VPCCIDRBlock VPCEndpoint VPCEndpointServiceConfiguration VPCPeeringConnection
      VPC
    ecr.aws.crossplane.io: Repository* LifecyclePolicy RepositoryPolicy
    ecs.aws.crossplane.io: Cluster Service TaskDefinitionFamily TaskDefinition
    efs.aws.crossplane.io: FileSystem* AccessPoint MountTarget
    eks.aws.crossplane.io: Cluster* Addon FargateProfile IdentityProviderConfig NodeGroup
    elasticache.aws.crossplane.io: CacheParameterGroup
    elasticloadbalancing.aws.crossplane.io: ELBAttachment ELB
    elbv2.aws.crossplane.io: Listener LoadBalancer Rule TargetGroup Target
    emrcontainers.aws.crossplane.io: JobRun VirtualCluster
    firehose.aws.crossplane.io: DeliveryStream*
    globalaccelerator.aws.crossplane.io: Accelerator EndpointGroup Listener
    glue.aws.crossplane.io: Database* Classifier Connection Crawler Job SecurityConfiguration Trigger
    iam.aws.crossplane.io:
      AccessKey GroupPolicyAttachment Group GroupUserMembership InstanceProfile OpenIDConnectProvider
      Policy RolePolicy RolePolicyAttachment Role ServiceLinkedRole UserPolicyAttachment User
    iot.aws.crossplane.io: Policy Thing
    kafka.aws.crossplane.io: Cluster* Configuration
    kinesis.aws.crossplane.io: Stream*
    kms.aws.crossplane.io: Key* Alias Grant
    lambda.aws.crossplane.io: Function FunctionURLConfig Permission
    mq.aws.crossplane.io: Broker* Configuration User
    mwaa.aws.crossplane.io: Environment*
    neptune.aws.crossplane.io: DBCluster*
    opensearchservice.aws.crossplane.io: Domain*
    prometheusservice.aws.crossplane.io: Workspace* AlertManagerDefinition RuleGroupsNamespace
    ram.aws.crossplane.io: ResourceShare
    rds.aws.crossplane.io: DBCluster* DBInstance* GlobalCluster* DBClusterParameterGroup DBInstanceRoleAssociation
      DBParameterGroup OptionGroup
    redshift.aws.crossplane.io: Cluster*
    route53.aws.crossplane.io: HostedZone* ResourceRecordSet
    route53resolver.aws.crossplane.io: ResolverEndpoint ResolverRuleAssociation ResolverRule
    s3.aws.crossplane.io: Bucket* BucketPolicy
    s3control.aws.crossplane.io: AccessPoint
    secretsmanager.aws.crossplane.io: Secret*
    servicecatalog.aws.crossplane.io: ProvisionedProduct*
    servicediscovery.aws.crossplane.io: HTTPNamespace PrivateDNSNamespace PublicDNSNamespace Service
    sesv2.aws.crossplane.io: ConfigurationSet EmailIdentity EmailTemplate
    sfn.aws.crossplane.io: Activity StateMachine
    sns.aws.crossplane.io: Subscription Topic
    sqs.aws.crossplane.io: Queue*
    transfer.aws.crossplane.io: Server User
    wafv2.aws.crossplane.io: WebACL
external-secrets:
  source: external-secrets/external-secrets at cc5bfbc22, config/crds/bases/external-secrets.io_*
  unseen: false
  kinds:
    external-secrets.io: ClusterExternalSecret ClusterPushSecret ClusterSecretStore ExternalSecret PushSecret SecretStore
flux-source:
  source: fluxcd/source-controller at 39b711b1, config/crd/bases
  unseen: false
  kinds:
    source.toolkit.fluxcd.io: Bucket ExternalArtifact GitRepository HelmChart HelmRepository OCIRepository
grafana:
  source: grafana/grafana-operator at 60d3ebd2, config/crd/bases
  unseen: false
  kinds:
    grafana.integreatly.org: GrafanaFolder* Grafana* GrafanaAlertRuleGroup GrafanaContactPoint GrafanaDashboard
      GrafanaDatasource GrafanaLibraryPanel GrafanaManifest GrafanaMuteTiming GrafanaNotificationPolicy GrafanaNotificationPolicyRoute
      GrafanaNotificationTemplate GrafanaServiceAccount
karpenter:
  source: aws/karpenter-provider-aws at 1d927085d, pkg/apis/crds
  unseen: false
  kinds:
    autoscaling.x-k8s.io: CapacityBuffer
    karpenter.k8s.aws: EC2NodeClass
    karpenter.sh: NodeClaim NodeOverlay NodePool
keda:
  source: kedacore/keda at 8b4f083ca, config/crd/bases
  unseen: false
  kinds:
    eventing.keda.sh: CloudEventSource ClusterCloudEventSource
    keda.sh: ClusterTriggerAuthentication ScaledJob ScaledObject TriggerAuthentication
kueue:
  source: kubernetes-sigs/kueue at ff69552e79, config/components/crd/bases
  unseen: false
  kinds:
    kueue.x-k8s.io:
      AdmissionCheck ClusterQueue Cohort LocalQueue MultiKueueCluster MultiKueueConfig ProvisioningRequestConfig
      ResourceFlavor Topology WorkloadPriorityClass Workload
mariadb:
  source: mariadb-operator/mariadb-operator at 8970edf8, config/crd/bases
  unseen: false
  kinds:
    k8s.mariadb.com:
      Backup* Database* MariaDB* PhysicalBackup* Connection ExternalMariaDB Grant MaxScale PointInTimeRecovery
      Restore SqlJob User
nack:
  source: nats-io/nack at f6dad09, deploy/crds.yml
  unseen: false
  kinds:
    jetstream.nats.io: KeyValue* ObjectStore* Stream* StreamTemplate* Account Consumer
rabbitmq:
  source: rabbitmq/messaging-topology-operator at e736e2d, config/crd/bases
  unseen: false
  kinds:
    rabbitmq.com:
      Queue* SuperStream* Vhost* Binding Exchange Federation OperatorPolicy Permission Policy SchemaReplication
      Shovel TopicPermission User
rook:
  source: rook/rook at d0c3b9ce6, deploy/examples/crds.yaml
  unseen: false
  kinds:
    ceph.rook.io: CephBlockPoolRadosNamespace* CephBlockPool* CephCluster* CephFilesystem* CephFilesystemSubVolumeGroup*
      CephObjectStore* CephObjectZone* CephBucketNotification CephBucketTopic CephClient CephCOSIDriver CephFilesystemMirror
      CephNFS CephNVMeOFGateway CephObjectRealm CephObjectStoreAccount CephObjectStoreUser CephObjectZoneGroup CephRBDMirror
    objectbucket.io: ObjectBucketClaim* ObjectBucket*
strimzi:
  source: strimzi/strimzi-kafka-operator at 8541da1e33, install/cluster-operator
  unseen: false
  kinds:
    core.strimzi.io: StrimziPodSet
    kafka.strimzi.io: KafkaNodePool* Kafka* KafkaTopic* KafkaBridge KafkaConnector KafkaConnect KafkaMirrorMaker2
      KafkaRebalance KafkaUser
victoriametrics:
  source: VictoriaMetrics/operator at d0d258c8, config/crd/overlay/crd.descriptionless.yaml
  unseen: false
  kinds:
    operator.victoriametrics.com: VLCluster* VLDistributed* VLogs* VLSingle* VMAlertmanager* VMCluster* VMDistributed*
      VMSingle* VTCluster* VTSingle* VLAgent VMAgent VMAlertmanagerConfig VMAlert VMAnomaly VMAnomalyConfig VMAuth
      VMNodeScrape VMPodScrape VMProbe VMRule VMScrapeConfig VMServiceScrape VMStaticScrape VMUser
cluster-api-aws:
  source: kubernetes-sigs/cluster-api-provider-aws at 2cf09d785, config/crd/bases
  unseen: false
  kinds:
    bootstrap.cluster.x-k8s.io: EKSConfig EKSConfigTemplate NodeadmConfig NodeadmConfigTemplate
    controlplane.cluster.x-k8s.io: AWSManagedControlPlane* ROSAControlPlane* AWSManagedControlPlaneTemplate
    infrastructure.cluster.x-k8s.io:
      AWSCluster AWSClusterControllerIdentity AWSClusterRoleIdentity AWSClusterStaticIdentity
      AWSClusterTemplate AWSFargateProfile AWSMachine AWSMachinePool AWSMachineTemplate AWSManagedCluster
      AWSManagedClusterTemplate AWSManagedMachinePool ROSACluster ROSAMachinePool ROSANetwork ROSARoleConfig
openstack:
  source: k-orc/openstack-resource-controller at c22784ca, config/crd/bases
  unseen: false
  kinds:
    openstack.k-orc.cloud:
      Image* Server* Volume* AddressScope ApplicationCredential Domain Endpoint Flavor FloatingIP Group
      KeyPair Network Port Project Role RoleAssignment Router RouterInterface SecurityGroup ServerGroup Service ShareNetwork
      Subnet Trunk User VolumeType
opentelemetry:
  source: open-telemetry/opentelemetry-operator at be8944414, config/crd/bases
  unseen: false
  kinds:
    opentelemetry.io: ClusterObservability Instrumentation OpAMPBridge OpenTelemetryCollector TargetAllocator
percona:
  source: percona/percona-xtradb-cluster-operator at b3b0b10a7, config/crd/bases
  unseen: false
  kinds:
    pxc.percona.com: PerconaXtraDBCluster* PerconaXtraDBClusterBackup* PerconaXtraDBClusterRestore
pulsar:
  source: streamnative/pulsar-resources-operator at 7012b18, config/crd/bases
  unseen: false
  kinds:
    resource.streamnative.io:
      PulsarNamespace* PulsarTopic* APIKey ComputeFlinkDeployment ComputeWorkspace PulsarConnection
      PulsarFunction PulsarGeoReplication PulsarNSIsolationPolicy PulsarPackage PulsarPermission PulsarSink PulsarSource
      PulsarTenant RoleBinding Secret ServiceAccount ServiceAccountBinding StreamNativeCloudConnection
velero:
  source: vmware-tanzu/velero at d30d389b5, config/crd/{v1,v2alpha1}/bases
  unseen: false
  kinds:
    velero.io: Backup BackupRepository BackupStorageLocation DataDownload DataUpload DeleteBackupRequest DownloadRequest
      PodVolumeBackup PodVolumeRestore Restore Schedule ServerStatusRequest VolumeSnapshotLocation
crossplane-azure:
  source: crossplane-contrib/provider-azure at 00e12298, package/crds
  unseen: true
  kinds:
    azure.crossplane.io: ResourceGroup* Provider ProviderConfig ProviderConfigUsage StoreConfig
    cache.azure.crossplane.io: Redis*
    compute.azure.crossplane.io: AKSCluster*
    database.azure.crossplane.io: CosmosDBAccount* MySQLServer* PostgreSQLServer* MySQLServerConfiguration
      MySQLServerFirewallRule MySQLServerVirtualNetworkRule PostgreSQLServerConfiguration PostgreSQLServerFirewallRule
      PostgreSQLServerVirtualNetworkRule
    dns.azure.crossplane.io: Zone* RecordSet
    keyvault.azure.crossplane.io: KeyVaultSecret*
    network.azure.crossplane.io: PublicIPAddress Subnet VirtualNetwork
    storage.azure.crossplane.io: Account* Container*
crossplane-linode:
  source: linode/provider-linode at 0225610, package/crds
  unseen: true
  kinds:
    accountsettings.linode.upbound.io: AccountSettings
    database.linode.upbound.io: MySQL* MySQLv2* PostgreSQL* PostgreSQLv2* AccessControls
    domain.linode.upbound.io: Domain* Record
    firewall.linode.upbound.io: Device Firewall
    image.linode.upbound.io: Image*
    instance.linode.upbound.io: Disk* Instance* Config IP SharedIPs
    ipv6.linode.upbound.io: IPv6Range
    linode.upbound.io: ProviderConfig ProviderConfigUsage StoreConfig
    lke.linode.upbound.io: Cluster* NodePool
    networking.linode.upbound.io: IP
    nodebalancer.linode.upbound.io: Config Node Nodebalancer
    objectstorage.linode.upbound.io: Bucket* Object* Key
    placementgroup.linode.upbound.io: PlacementGroup
    placementgroupassignment.linode.upbound.io: PlacementGroupAssignment
    rdns.linode.upbound.io: RDNS
    reserved.linode.upbound.io: IPAssignment
    sshkey.linode.upbound.io: SSHKey
    stackscript.linode.upbound.io: Stackscript
    token.linode.upbound.io: Token
    user.linode.upbound.io: User
    volume.linode.upbound.io: Volume*
    vpc.linode.upbound.io: Subnet VPC
datadog:
  source: DataDog/datadog-operator at 55db53165, config/crd/bases/v1/*.yaml
  unseen: true
  kinds:
    datadoghq.com: DatadogAgent DatadogAgentInternal DatadogAgentProfile DatadogCSIDriver DatadogDashboard
      DatadogGenericResource DatadogInstrumentation DatadogMetric DatadogMonitor DatadogPodAutoscaler
      DatadogPodAutoscalerClusterProfile DatadogSLO
digitalocean:
  source: digitalocean/do-operator at eb9712d2, config/crd/bases
  unseen: true
  kinds:
    databases.digitalocean.com: DatabaseCluster* DatabaseClusterReference DatabaseUser DatabaseUserReference
infinispan:
  source: infinispan/infinispan-operator at 16dba6cb, config/crd/bases/infinispan.org_*
  unseen: true
  kinds:
    infinispan.org: Backup* Cache* Infinispan* Batch Restore
longhorn:
  source: longhorn/longhorn-manager at 5ddaa369f, k8s/crds.yaml without its template actions
  unseen: true
  kinds:
    longhorn.io: BackingImage* Backup* BackupBackingImage* BackupVolume* Orphan* Replica* Shard* ShardGroup* Snapshot*
      SystemBackup* Volume* BackingImageDataSource BackingImageManager BackupTarget Engine EngineFrontend EngineImage
      InstanceManager Node RecurringJob Setting ShareManager SupportBundle SystemRestore VolumeAttachment
opensearch:
  source: opensearch-project/opensearch-k8s-operator at ef6502ab, opensearch-operator/config/crd/bases/opensearch.org_*
  unseen: true
  kinds:
    opensearch.org: OpenSearchCluster* OpensearchActionGroup OpensearchComponentTemplate OpensearchIndexTemplate
      OpenSearchISMPolicy OpensearchRole OpensearchSnapshotPolicy OpensearchTenant OpensearchUser OpensearchUserRoleBinding
solr:
  source: apache/solr-operator at ed5c5c7d, config/crd/bases
  unseen: true
  kinds:
    solr.apache.org: SolrCloud* SolrBackup SolrPrometheusExporter
