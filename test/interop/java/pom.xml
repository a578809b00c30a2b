<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>downbeat.interop</groupId>
    <artifactId>clients</artifactId>
    <version>1</version>
  </parent>
  <artifactId>java</artifactId>

  <dependencies>
    <dependency>
      <groupId>org.conductoross</groupId>
      <artifactId>conductor-client</artifactId>
      <version>6.0.0</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
