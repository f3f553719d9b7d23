<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>spawner</groupId>
  <artifactId>spawner-bridge</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <modules>
    <module>core</module>
    <module>bungeecord</module>
    <module>example</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <!-- Passes -Werror to javac. -->
    <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
    <!-- The first to read records. Paper and Velocity bring their own. -->
    <gson.version>2.10</gson.version>
    <junit.version>6.0.3</junit.version>
    <!-- The newest that the bots of the end-to-end tests speak. -->
    <minestom.version>2026.07.01-26.1.2</minestom.version>
    <!-- The oldest that the plugins are built for. They call nothing that later versions dropped. -->
    <paper.version>1.21.4-R0.1-SNAPSHOT</paper.version>
    <velocity.version>3.4.0-SNAPSHOT</velocity.version>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>spawner</groupId>
        <artifactId>spawner-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.papermc.paper</groupId>
        <artifactId>paper-api</artifactId>
        <version>${paper.version}</version>
        <scope>provided</scope>
      </dependency>
      <!-- Paper's classes name these, and javac warns if it cannot find them. -->
      <dependency>
        <groupId>org.jetbrains</groupId>
        <artifactId>annotations</artifactId>
        <version>26.1.0</version>
        <scope>provided</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>${gson.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>${junit.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>${project.artifactId}</finalName>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
    </resources>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
          <configuration>
            <proc>none</proc>
            <compilerArgs>
              <arg>-Xlint:all</arg>
              <arg>-Xdoclint:all,-missing</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <!-- The tests take seconds, which is too short for the optimising compiler to pay. -->
            <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
          <configuration>
            <!-- Or a second build would shade its own shaded jar, and keep the old classes. -->
            <forceCreation>true</forceCreation>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <createDependencyReducedPom>false</createDependencyReducedPom>
            <filters>
              <filter>
                <artifact>*:*</artifact>
                <excludes>
                  <exclude>META-INF/maven/**</exclude>
                  <exclude>**/module-info.class</exclude>
                </excludes>
              </filter>
            </filters>
          </configuration>
          <executions>
            <execution>
              <goals>
                <goal>shade</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <id>minestom</id>
      <activation>
        <jdk>[25,)</jdk>
      </activation>
      <modules>
        <module>minestom</module>
        <module>example-minestom</module>
        <module>test-proxy</module>
      </modules>
    </profile>
    <!-- The plugins need PaperMC's repository. Everything else builds from Maven Central alone. -->
    <profile>
      <id>plugins</id>
      <modules>
        <module>paper</module>
        <module>velocity</module>
        <module>example-paper</module>
      </modules>
      <repositories>
        <!-- Named first, so that PaperMC is asked only for what Central lacks. -->
        <repository>
          <id>central</id>
          <url>https://repo.maven.apache.org/maven2</url>
          <snapshots>
            <enabled>false</enabled>
          </snapshots>
        </repository>
        <repository>
          <id>papermc</id>
          <url>https://repo.papermc.io/repository/maven-public/</url>
        </repository>
      </repositories>
    </profile>
  </profiles>
</project>
