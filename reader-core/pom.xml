<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
    <modelVersion>4.0.0</modelVersion>

    <parent>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-root</artifactId>
        <version>1.0.0-SNAPSHOT</version>
    </parent>

    <artifactId>tidemark-reader-core</artifactId>
    <description>Versions, plans and the merge</description>

    <dependencies>
        <dependency>
            <groupId>dev.tidemark</groupId>
            <artifactId>tidemark-table-format</artifactId>
        </dependency>

        <dependency>
            <groupId>org.apache.datasketches</groupId>
            <artifactId>datasketches-java</artifactId>
            <version>9.0.0</version>
        </dependency>

        <dependency>
            <groupId>dev.tidemark</groupId>
            <artifactId>tidemark-table-format</artifactId>
            <version>${project.version}</version>
            <type>test-jar</type>
            <scope>test</scope>
        </dependency>
    </dependencies>
</project>
