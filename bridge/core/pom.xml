<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>spawner</groupId>
    <artifactId>spawner-bridge</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>spawner-core</artifactId>

  <dependencies>
    <!-- Only the proxy's side uses it, and Velocity brings its own: keep to what versions 4.17 and 5 share. -->
    <dependency>
      <groupId>net.kyori</groupId>
      <artifactId>adventure-text-minimessage</artifactId>
      <version>4.17.0</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
