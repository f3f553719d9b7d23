<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>spawner</groupId>
    <artifactId>spawner-bridge</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>spawner-bungeecord</artifactId>

  <dependencies>
    <dependency>
      <groupId>spawner</groupId>
      <artifactId>spawner-core</artifactId>
    </dependency>
    <dependency>
      <groupId>net.md-5</groupId>
      <artifactId>bungeecord-api</artifactId>
      <version>1.21-R0.1</version>
      <scope>provided</scope>
      <exclusions>
        <!-- It needs a library that Maven Central lacks, and the plugin needs neither. -->
        <exclusion>
          <groupId>net.md-5</groupId>
          <artifactId>bungeecord-protocol</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.jetbrains</groupId>
      <artifactId>annotations</artifactId>
    </dependency>
    <!-- BungeeCord has no Adventure of its own. -->
    <dependency>
      <groupId>net.kyori</groupId>
      <artifactId>adventure-text-minimessage</artifactId>
      <version>4.17.0</version>
    </dependency>
    <dependency>
      <groupId>net.kyori</groupId>
      <artifactId>adventure-text-serializer-gson</artifactId>
      <version>4.17.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <!-- BungeeCord's plugins see each other's classes. -->
          <relocations>
            <relocation>
              <pattern>net.kyori</pattern>
              <shadedPattern>spawner.shaded.kyori</shadedPattern>
            </relocation>
          </relocations>
          <transformers>
            <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
          </transformers>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
