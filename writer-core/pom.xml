<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
    <modelVersion>4.0.0</modelVersion>

    <parent>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-root</artifactId>
        <version>1.0.0-SNAPSHOT</version>
    </parent>

    <artifactId>tidemark-writer-core</artifactId>
    <description>Writes, commits, compaction and upkeep</description>

    <dependencies>
        <dependency>
            <groupId>dev.tidemark</groupId>
            <artifactId>tidemark-reader-core</artifactId>
        </dependency>

        <dependency>
            <groupId>dev.tidemark</groupId>
            <artifactId>tidemark-table-format</artifactId>
            <version>${project.version}</version>
            <type>test-jar</type>
            <scope>test</scope>
        </dependency>
    </dependencies>

    <build>
        <plugins>
            <plugin>
                <groupId>org.apache.maven.plugins</groupId>
                <artifactId>maven-jar-plugin</artifactId>
                <executions>
                    <!-- The fixtures that write and read rows. Other modules depend on this jar even in a build without tests. -->
                    <execution>
                        <goals>
                            <goal>test-jar</goal>
                        </goals>
                        <configuration>
                            <skip>false</skip>
                        </configuration>
                    </execution>
                </executions>
            </plugin>
        </plugins>
    </build>
</project>
