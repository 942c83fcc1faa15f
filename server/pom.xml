<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
    <modelVersion>4.0.0</modelVersion>

    <parent>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-root</artifactId>
        <version>1.0.0-SNAPSHOT</version>
    </parent>

    <artifactId>tidemark-server</artifactId>
    <description>Starts an unmodified Trino</description>

    <dependencies>
        <dependency>
            <groupId>io.trino</groupId>
            <artifactId>trino-main</artifactId>
        </dependency>

        <dependency>
            <groupId>io.trino</groupId>
            <artifactId>trino-tpch</artifactId>
            <scope>runtime</scope>
        </dependency>
    </dependencies>

    <build>
        <plugins>
            <plugin>
                <groupId>org.apache.maven.plugins</groupId>
                <artifactId>maven-antrun-plugin</artifactId>
                <executions>
                    <execution>
                        <id>install-server</id>
                        <goals>
                            <goal>run</goal>
                        </goals>
                        <phase>package</phase>
                        <configuration>
                            <target>
                                <delete dir="${tidemark.home}/server" />
                                <copy flatten="true" todir="${tidemark.home}/server">
                                    <file file="${project.build.directory}/${project.build.finalName}.jar" />
                                    <restrict>
                                        <path refid="maven.runtime.classpath" />
                                        <name name="*.jar" />
                                    </restrict>
                                </copy>
                                <!-- Trino does not publish the TPC-H plugin as an archive. This jar declares it and points to its libraries. -->
                                <mkdir dir="${tidemark.home}/plugins/tpch" />
                                <manifestclasspath jarfile="${tidemark.home}/plugins/tpch/tpch.jar" property="tpch.libraries">
                                    <classpath>
                                        <fileset dir="${tidemark.home}/server" />
                                    </classpath>
                                </manifestclasspath>
                                <jar destfile="${tidemark.home}/plugins/tpch/tpch.jar">
                                    <service provider="io.trino.plugin.tpch.TpchPlugin" type="io.trino.spi.Plugin" />
                                    <manifest>
                                        <attribute name="Class-Path" value="${tpch.libraries}" />
                                    </manifest>
                                </jar>
                            </target>
                        </configuration>
                    </execution>
                </executions>
            </plugin>
        </plugins>
    </build>
</project>
