# One server with no standby. For real players, use a replicated PostgreSQL in its place.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: postgres }
spec:
  serviceName: postgres
  selector: { matchLabels: { app: postgres } }
  template:
    metadata: { labels: { app: postgres } }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgres
          image: postgres:15
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          args: [postgres, --max_connections=300]
          env:
            - { name: POSTGRES_USER, value: cardhall }
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: passwords, key: POSTGRES_PASSWORD } }
            - { name: PGDATA, value: /var/lib/postgresql/data/cardhall }
          # No liveness probe: ending a slow recovery would only start it over.
          readinessProbe:
            exec: { command: [pg_isready, --host=127.0.0.1, --username=cardhall] }
            periodSeconds: 2
          resources: { requests: { cpu: 500m, memory: 1Gi } }
          volumeMounts: [{ name: data, mountPath: /var/lib/postgresql/data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 100Gi } } }
---
apiVersion: v1
kind: Service
metadata: { name: postgres }
spec:
  selector: { app: postgres }
  ports: [{ port: 5432 }]
