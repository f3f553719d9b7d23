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
    <!-- Paper and Velocity bring their own: keep to what versions 4.17 and 5 share. -->
    <dependency>
      <groupId>net.kyori</groupId>
      <artifactId>adventure-text-minimessage</artifactId>
      <version>4.17.0</version>
      <scope>provided</scope>
    </dependency>
    <!-- Only lobbies use it, and Paper brings its own. -->
    <dependency>
      <groupId>org.yaml</groupId>
      <artifactId>snakeyaml</artifactId>
      <version>2.2</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
