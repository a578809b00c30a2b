<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only fetches the two Java clients and writes a class path for each; `java` runs the sources. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>downbeat.interop</groupId>
  <artifactId>clients</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <modules>
    <module>spring</module>
    <module>java</module>
  </modules>

  <build>
    <defaultGoal>dependency:build-classpath</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <outputFile>${cache}/${project.artifactId}.classpath</outputFile>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
