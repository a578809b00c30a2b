<?xml version="1.0" encoding="UTF-8"?>
<job-scheduling-data xmlns="http://www.quartz-scheduler.org/xml/JobSchedulingData" version="2.0">
  <processing-directives>
    <overwrite-existing-data>true</overwrite-existing-data>
  </processing-directives>
  <schedule>
    <!-- 对账 -->
    <job>
      <name>reconcile</name>
      <group>billing</group>
      <description>每日对账 &amp; &#23545;&#x5E10;</description>
      <job-class>com.example.billing.ReconcileJob</job-class>
      <durability>true</durability>
      <recover>true</recover>
      <job-data-map>
        <entry><key>branch</key><value>007</value></entry>
        <entry><key>filter</key><value><![CDATA[amount > 0 && <paid>]]></value></entry>
      </job-data-map>
    </job>
    <trigger>
      <cron>
        <name>nightly</name>
        <job-name>reconcile</job-name>
        <job-group>billing</job-group>
        <calendar-name>holidays</calendar-name>
        <misfire-instruction>MISFIRE_INSTRUCTION_DO_NOTHING</misfire-instruction>
        <cron-expression>0 15 2 ? * 2-6</cron-expression>
        <time-zone>GMT+8</time-zone>
      </cron>
    </trigger>
    <job>
      <name>sync</name>
      <job-class>com.example.SyncJob</job-class>
      <job-data-map>
        <entry><key>scope</key><value>recent</value></entry>
        <entry><key>shop</key><value>上海</value></entry>
      </job-data-map>
    </job>
    <trigger>
      <simple>
        <name>often</name>
        <job-name>sync</job-name>
        <priority>7</priority>
        <repeat-count>-1</repeat-count>
        <repeat-interval>90000</repeat-interval>
      </simple>
    </trigger>
    <trigger>
      <calendar-interval>
        <name>quarterly</name>
        <job-name>sync</job-name>
        <job-data-map>
          <entry><key>scope</key><value>all</value></entry>
        </job-data-map>
        <start-time>2027-05-10T04:00:00</start-time>
        <repeat-interval>3</repeat-interval>
        <repeat-interval-unit>MONTH</repeat-interval-unit>
      </calendar-interval>
    </trigger>
  </schedule>
</job-scheduling-data>
