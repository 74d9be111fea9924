<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>shop</artifactId>
  <version>1.0.0</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <exec.mainClass>Shop</exec.mainClass>
  </properties>

  <!-- What `npm run package` wrote. -->
  <repositories>
    <repository>
      <id>cfn-kube</id>
      <url>file://${project.basedir}/../../out/java</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>io.github.cfn-kube</groupId>
      <artifactId>cfn-kube</artifactId>
      <version>[0,)</version>
    </dependency>
    <dependency>
      <groupId>software.amazon.awscdk</groupId>
      <artifactId>aws-cdk-lib</artifactId>
      <version>2.258.0</version>
    </dependency>
  </dependencies>
</project>
