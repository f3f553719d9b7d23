<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>spawner</groupId>
    <artifactId>spawner-bridge</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>last-standing-rules</artifactId>

  <dependencies>
    <dependency>
      <groupId>spawner</groupId>
      <artifactId>spawner-core</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
